/* Kettle's log tables, as the document's `on_start` and `on_end`. */
#pragma once

#include "front/kettle/file.h"

/* Parameters of a file that has the log table of a transformation or job. Times are epoch ms. */
#define LOG_BATCH "log.batch"
#define LOG_FROM "log.from" /* when the last good run began */
#define LOG_UNTIL "log.until"

/* `log` is the element that holds the tables. The first comes before the steps are lowered, and the
 * second after. */
void kettle_log_start(KettleFile *file, const Setting *log);
void kettle_log_end(KettleFile *file, const Setting *log);

/* An expression for one of those two times. */
#define LOG_TIME(name) "from_epoch_ms(cast('${" name "}' as int))"
/* The present, to the millisecond as Java has it. */
#define KETTLE_NOW "from_epoch_ms(epoch_ms(now()))"
/* Where the range of dates starts when no run came before. */
#define LOG_EPOCH "to_instant(make_timestamp(1900, 1, 1, 0, 0, 0), 'local')"
