/* The FTP or SFTP server that a step or an entry describes. */
#pragma once

#include "front/kettle/file.h"

/* Its URL, ready for the document. A folder that is put after it starts from the login's folder
 * unless it starts with a slash. `owner` names the password's variable under `convert`. */
const char *kettle_file_server(KettleFile *file, const char *owner, const Setting *settings,
                               bool is_sftp);
/* Whether a file is deleted once it is sent by SFTP. */
bool kettle_deletes_sent(const Setting *settings);
/* What follows s3:// for the keys in those tags: "id:secret@", or "" if there are none. */
const char *kettle_s3_login(KettleFile *file, const char *owner, const Setting *settings,
                            const char *id_tag, const char *secret_tag);
