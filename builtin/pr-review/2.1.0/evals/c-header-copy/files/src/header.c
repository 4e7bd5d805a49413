#include <stdlib.h>
#include <string.h>

/* Returns the value of a "Name: value" line, or NULL. The caller frees it. */
char *header_value(const char *line)
{
    const char *colon = strchr(line, ':');
    if (colon == NULL)
        return NULL;
    return strdup(colon + 1);
}
