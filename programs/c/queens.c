/* Counts the ways to place queens on a chessboard so that none attacks another, by backtracking.
   `queens [SIDE]` solves a SIDE by SIDE board twice, with arrays and with bit masks.
   Each step up in SIDE takes about five times as long. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 9, MAX_SIZE = 20 };

struct board {
    int side;
    int queen_column[MAX_SIZE], first_solution[MAX_SIZE];
    bool column_taken[MAX_SIZE], rising_taken[2 * MAX_SIZE], falling_taken[2 * MAX_SIZE];
    uint64_t solutions, placements;
    uint32_t checksum;
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "queens: %s\n", problem);
    exit(1);
}

static void record_solution(struct board *board) {
    const int *columns = board->queen_column;
    for (int row = 0; row < board->side; row++) {
        for (int above = 0; above < row; above++) {
            int apart = abs(columns[row] - columns[above]);
            require(apart != 0 && apart != row - above, "two queens attack each other");
        }
        board->checksum = board->checksum * 31 + columns[row];
    }
    if (board->solutions++ == 0) memcpy(board->first_solution, columns, sizeof board->first_solution);
}

static void solve_with_arrays(struct board *board, int row) {
    if (row == board->side) {
        record_solution(board);
        return;
    }
    for (int column = 0; column < board->side; column++) {
        bool *file = &board->column_taken[column];
        bool *rising = &board->rising_taken[row + column];
        bool *falling = &board->falling_taken[row - column + board->side];
        if (*file || *rising || *falling) continue;
        board->queen_column[row] = column;
        board->placements++;
        *file = *rising = *falling = true;
        solve_with_arrays(board, row + 1);
        *file = *rising = *falling = false;
    }
}

/* A bit is a column of the current row. Diagonal attacks move one column over with each row. */
static uint64_t count_with_masks(uint32_t free_columns, uint32_t rising, uint32_t falling) {
    if (free_columns == 0) return 1;
    uint64_t solutions = 0;
    for (uint32_t safe = free_columns & ~(rising | falling); safe != 0; safe &= safe - 1) {
        uint32_t queen = safe & -safe;
        solutions += count_with_masks(free_columns ^ queen, (rising | queen) >> 1, (falling | queen) << 1);
    }
    return solutions;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: queens [SIDE]\nSIDE is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    struct board board = {.side = read_size(argc, argv)};
    solve_with_arrays(&board, 0);
    uint32_t all_columns = (UINT32_C(1) << board.side) - 1;
    require(count_with_masks(all_columns, 0, 0) == board.solutions, "the two counts disagree");

    printf("%d queens: %" PRIu64 " solutions from %" PRIu64 " placements\n", board.side, board.solutions,
           board.placements);
    if (board.solutions > 0) {
        printf("first:");
        for (int row = 0; row < board.side; row++) printf(" %c%d", 'a' + board.first_solution[row], row + 1);
        printf("\n");
    }
    printf("checksum %08" PRIx32 "\n", board.checksum);
    return 0;
}
