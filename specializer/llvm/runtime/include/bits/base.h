/* What nearly every header needs: the feature switches, size_t and NULL. */
#ifndef _BITS_BASE_H
#define _BITS_BASE_H

#include <features.h>

#define __need_size_t
#define __need_NULL
#include <stddef.h>

#endif
