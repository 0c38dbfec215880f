/* Runs are in the order of their keys. */
#include "steps/rows/key_runs.h"

enum { SPARE_RUNS = 64, LEAST_AVERAGE_KEYS = 64 };

/* Keys and origins count up together. */
typedef struct {
    int64_t first_key, last_key, last_origin;
} KeyRun;

bool
key_runs_add(KeyRuns *runs, Str key, int64_t origin)
{
    int64_t number = 0;
    runs->is_closed |= key.len != sizeof number;
    if (runs->is_closed)
        return false;
    memcpy(&number, key.ptr, sizeof number);
    KeyRun *last = runs->runs.len ? (KeyRun *)(void *)(runs->runs.data + runs->runs.len) - 1 : NULL;
    bool rises = !last || number > last->last_key;
    if (last && rises && number - 1 == last->last_key && origin - 1 == last->last_origin) {
        last->last_key = number;
        last->last_origin = origin;
    } else if (rises &&
               runs->runs.len / sizeof *last < SPARE_RUNS + runs->key_count / LEAST_AVERAGE_KEYS) {
        buf_add(&runs->runs, &(KeyRun){number, number, origin}, sizeof *last);
    } else {
        runs->is_closed = true;
        return false;
    }
    runs->key_count++;
    return true;
}

bool
key_runs_find(const KeyRuns *runs, Str key, int64_t *origin)
{
    int64_t number;
    if (!runs->runs.len || key.len != sizeof number)
        return false;
    memcpy(&number, key.ptr, sizeof number);
    const KeyRun *low = (const KeyRun *)(void *)runs->runs.data;
    const KeyRun *high = low + runs->runs.len / sizeof *low - 1;
    if (number > high->last_key)
        return false;
    while (low < high) {
        const KeyRun *middle = low + (high - low) / 2;
        if (middle->last_key < number)
            low = middle + 1;
        else
            high = middle;
    }
    if (number < low->first_key)
        return false;
    *origin = low->last_origin - (low->last_key - number);
    return true;
}
