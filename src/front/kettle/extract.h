/* What the steps share that take fields out of workbooks, JSON and XML, or put fields into them. */
#pragma once

#include "front/kettle/compute.h"

/* Gives the reader the step's fields, each described further by `describe` unless that is NULL,
 * and then repeats their values where asked. */
void kettle_add_extracted(KettleStep *step, Node *reader,
                          void (*describe)(KettleStep *step, const Setting *field, Node *column));
/* Adds the row number, if it has a name, the facts about the file and the limit. */
void kettle_finish_extraction(KettleStep *step, const char *row_number);
/* Adds the reader for JsonInput or getXMLData: of files, or of what the field named at `tag` holds
 * or points to. Follow it with kettle_add_extracted and kettle_finish_documents. */
Node *kettle_add_document_reader(KettleStep *step, const char *type, const char *tag);
void kettle_finish_documents(KettleStep *step, const char *tag);

/* Gives a writer of markup the step's fields, and returns that list or NULL. */
Node *kettle_add_spelt(KettleStep *step, Node *writer);
/* A writer's kettle_output_path; standard output for one that writes to the servlet. */
const char *kettle_markup_path(KettleStep *step, const char *part);
