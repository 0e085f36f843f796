struct pair {
    int low, high : 4;
};

__attribute__((noinline)) struct pair split(int whole, int *rest) {
    *rest = whole >> 4;
    return (struct pair){whole & 3, 1};
}

int count = 77;

int main(void) { return split(count, &count).high - 1; }
