#include <stdlib.h>
#include <string.h>

/* The length of the two strings, after they have been joined in the heap. */
size_t joined_length(const char *first, const char *second) {
    size_t start = strlen(first);
    char *joined = realloc(strdup(first), start + strlen(second) + 1);
    size_t length = strlen(strcpy(joined + start, second) - start);
    free(joined);
    return length;
}
