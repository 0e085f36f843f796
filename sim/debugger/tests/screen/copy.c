// The source that copy.con says it came from. Nothing compiles it.
#include <unistd.h>

static char buffer[24];

// Eight bytes a turn, with no scalar tail.
void copy(char *to, const char *from) {
    for (;; to++, from++) {
        char byte = *from;
        *to = byte;
        if (byte == 0)
            break;
    }
}

int main(void) {
    write(1, "Copying.\n", 9);
    int answer = 42;
    copy(buffer, "Belts, not registers");
    write(1, buffer, 20);
    return answer;
}
