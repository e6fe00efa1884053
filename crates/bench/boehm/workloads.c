/* binary-trees on the Boehm-Demers-Weiser collector, with its default settings.
   Usage: workloads binary-trees, or workloads --list. */

#include <gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_DEPTH = 18 };

struct node {
    struct node *left, *right;
};

/* The collector hands out zeroed memory, so a leaf needs no stores. */
static struct node *tree(int depth) {
    struct node *node = GC_MALLOC(sizeof *node);
    if (node == NULL) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    if (depth > 0) {
        node->left = tree(depth - 1);
        node->right = tree(depth - 1);
    }
    return node;
}

static long long check(const struct node *node) {
    return node->left == NULL ? 1 : 1 + check(node->left) + check(node->right);
}

static long long binary_trees(void) {
    long long total = check(tree(MAX_DEPTH + 1));
    struct node *long_lived = tree(MAX_DEPTH);
    for (int depth = 4; depth <= MAX_DEPTH; depth += 2)
        for (long count = 1L << (MAX_DEPTH - depth + 4); count > 0; count--)
            total += check(tree(depth));
    return total + check(long_lived);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
    GC_INIT();
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        puts("binary-trees");
    } else if (argc == 2 && strcmp(argv[1], "binary-trees") == 0) {
        double start = milliseconds();
        long long checksum = binary_trees();
        printf("binary-trees %lld %.1f\n", checksum, milliseconds() - start);
    } else {
        fputs("usage: workloads binary-trees, or workloads --list\n", stderr);
        return 2;
    }
    return 0;
}
