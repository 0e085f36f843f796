/* Interprets the bytecode of a stack machine with a switch, and checks its answers against plain C.
   `vm [LIMIT]` has the bytecode follow the Collatz sequence of every number from 1 to LIMIT. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIZE = 200, MAX_SIZE = 100000000 };
enum { CODE_BYTES = 256, STACK_WORDS = 64, MAX_CALLS = 16 };

/* The ops from PUSH on are followed by one operand byte. */
enum opcode {
    HALT, RETURN, DUPLICATE, ADD, MULTIPLY, AND, XOR, SHIFT_RIGHT, LESS,
    PUSH, GET_LOCAL, SET_LOCAL, GET_GLOBAL, SET_GLOBAL, JUMP, JUMP_IF_ZERO, CALL,
};

enum global { LIMIT, NUMBER, MOST_STEPS, BEST_NUMBER, CHECKSUM, GLOBALS };

struct program {
    uint8_t code[CODE_BYTES];
    int length, entry;
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "vm: %s\n", problem);
    exit(1);
}

/* Returns the number of ops executed. A function takes one argument, which is its local 0;
   what it pushes next are its further locals. The bytecode is trusted to keep within the stack. */
static uint64_t interpret(const struct program *program, uint64_t *globals) {
    struct frame {
        const uint8_t *resume;
        uint64_t *locals;
    } frames[MAX_CALLS], *frame = frames;
    uint64_t stack[STACK_WORDS], *top = stack, *locals = stack;
    const uint8_t *code = program->code, *next = code + program->entry;

    for (uint64_t executed = 1;; executed++) {
        switch (*next++) {
        case HALT: return executed;
        case DUPLICATE: top[0] = top[-1]; top++; break;
        case ADD: top--; top[-1] += top[0]; break;
        case MULTIPLY: top--; top[-1] *= top[0]; break;
        case AND: top--; top[-1] &= top[0]; break;
        case XOR: top--; top[-1] ^= top[0]; break;
        case SHIFT_RIGHT: top--; top[-1] >>= top[0] & 63; break;
        case LESS: top--; top[-1] = top[-1] < top[0]; break;
        case PUSH: *top++ = *next++; break;
        case GET_LOCAL: *top++ = locals[*next++]; break;
        case SET_LOCAL: locals[*next++] = *--top; break;
        case GET_GLOBAL: *top++ = globals[*next++]; break;
        case SET_GLOBAL: globals[*next++] = *--top; break;
        case JUMP: next = code + *next; break;
        case JUMP_IF_ZERO: next = *--top == 0 ? code + *next : next + 1; break;
        case CALL:
            require(frame < frames + MAX_CALLS, "the calls are nested too deeply");
            *frame++ = (struct frame){next + 1, locals};
            locals = top - 1;
            next = code + *next;
            break;
        case RETURN:
            require(frame > frames, "a return has no call");
            locals[0] = top[-1];
            top = locals + 1;
            frame--;
            next = frame->resume;
            locals = frame->locals;
            break;
        default: require(0, "unknown opcode");
        }
    }
}

static void emit(struct program *program, int byte) {
    require(program->length < CODE_BYTES - 1, "the bytecode is too long");
    program->code[program->length++] = (uint8_t)byte;
}

/* Returns where the operand is, for `land` to fill in. */
static int emit_with(struct program *program, enum opcode opcode, int operand) {
    emit(program, opcode);
    emit(program, operand);
    return program->length - 1;
}

/* Applies a binary op to the top of the stack and a constant. */
static void emit_constant_op(struct program *program, enum opcode opcode, int constant) {
    emit_with(program, PUSH, constant);
    emit(program, opcode);
}

/* Makes an earlier forward jump arrive at the next op. */
static void land(struct program *program, int jump) {
    program->code[jump] = (uint8_t)program->length;
}

/* The same as count_steps below. Returns the function's address. */
static int assemble_count_steps(struct program *program) {
    enum { VALUE, STEPS };
    int address = program->length;
    emit_with(program, PUSH, 0);

    int loop = program->length;
    emit_with(program, GET_LOCAL, VALUE);
    emit_constant_op(program, XOR, 1);
    int reached_one = emit_with(program, JUMP_IF_ZERO, 0);
    emit_with(program, GET_LOCAL, VALUE);
    emit(program, DUPLICATE);
    emit_constant_op(program, AND, 1);
    int even = emit_with(program, JUMP_IF_ZERO, 0);
    emit_constant_op(program, MULTIPLY, 3);
    emit_constant_op(program, ADD, 1);
    int stepped = emit_with(program, JUMP, 0);
    land(program, even);
    emit_constant_op(program, SHIFT_RIGHT, 1);
    land(program, stepped);
    emit_with(program, SET_LOCAL, VALUE);
    /* STEPS is on top of the stack again. */
    emit_constant_op(program, ADD, 1);
    emit_with(program, JUMP, loop);

    land(program, reached_one);
    emit_with(program, GET_LOCAL, STEPS);
    emit(program, RETURN);
    return address;
}

/* The same as search below. */
static void assemble_search(struct program *program, int count_steps_address) {
    enum { STEPS };
    program->entry = program->length;
    emit_with(program, PUSH, 0);

    int loop = program->length;
    emit_with(program, GET_GLOBAL, NUMBER);
    emit_with(program, GET_GLOBAL, LIMIT);
    emit(program, LESS);
    int finished = emit_with(program, JUMP_IF_ZERO, 0);
    emit_with(program, GET_GLOBAL, NUMBER);
    emit_constant_op(program, ADD, 1);
    emit(program, DUPLICATE);
    emit_with(program, SET_GLOBAL, NUMBER);
    emit_with(program, CALL, count_steps_address);
    emit_with(program, SET_LOCAL, STEPS);

    emit_with(program, GET_GLOBAL, CHECKSUM);
    emit_constant_op(program, MULTIPLY, 31);
    emit_with(program, GET_LOCAL, STEPS);
    emit(program, ADD);
    emit_with(program, SET_GLOBAL, CHECKSUM);

    emit_with(program, GET_GLOBAL, MOST_STEPS);
    emit_with(program, GET_LOCAL, STEPS);
    emit(program, LESS);
    emit_with(program, JUMP_IF_ZERO, loop);
    emit_with(program, GET_LOCAL, STEPS);
    emit_with(program, SET_GLOBAL, MOST_STEPS);
    emit_with(program, GET_GLOBAL, NUMBER);
    emit_with(program, SET_GLOBAL, BEST_NUMBER);
    emit_with(program, JUMP, loop);

    land(program, finished);
    emit(program, HALT);
}

static uint64_t count_steps(uint64_t value) {
    uint64_t steps = 0;
    for (; value != 1; steps++) value = value & 1 ? value * 3 + 1 : value >> 1;
    return steps;
}

static void search(uint64_t *globals) {
    while (globals[NUMBER] < globals[LIMIT]) {
        uint64_t steps = count_steps(++globals[NUMBER]);
        globals[CHECKSUM] = globals[CHECKSUM] * 31 + steps;
        if (globals[MOST_STEPS] < steps) {
            globals[MOST_STEPS] = steps;
            globals[BEST_NUMBER] = globals[NUMBER];
        }
    }
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: vm [LIMIT]\nLIMIT is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int limit = read_size(argc, argv);
    struct program program = {.length = 0};
    assemble_search(&program, assemble_count_steps(&program));

    uint64_t globals[GLOBALS] = {[LIMIT] = limit, [BEST_NUMBER] = 1};
    uint64_t expected[GLOBALS] = {[LIMIT] = limit, [BEST_NUMBER] = 1};
    uint64_t executed = interpret(&program, globals);
    search(expected);
    for (int i = 0; i < GLOBALS; i++) require(globals[i] == expected[i], "the bytecode and the C disagree");

    printf("executed %" PRIu64 " ops from %d bytes of bytecode\n", executed, program.length);
    printf("up to %d, the longest sequence starts at %" PRIu64 " and takes %" PRIu64 " steps\n", limit,
           globals[BEST_NUMBER], globals[MOST_STEPS]);
    printf("checksum %016" PRIx64 "\n", globals[CHECKSUM]);
    return 0;
}
