/* The entries that get, put and delete files by FTP, FTPS and SFTP. */
#include "front/kettle/entry.h"
#include "front/kettle/file_server.h"

static const char *
server_of(KettleEntry *entry, bool is_sftp)
{
    /* Names travel as UTF-8, and any error fails the entry. */
    setting_ignore(entry->settings, "control_encoding nr_limit nr_limit_success");
    const char *condition = setting_text(entry->settings, "success_condition");
    if (condition &&
        !text_is_among(condition, "success_if_no_errors success_is_all_files_downloaded"))
        kettle_entry_refuse(entry, "succeeding in spite of errors is not supported");
    return kettle_file_server(entry->file, entry->name, entry->settings, is_sftp);
}

static const char *
folder_on(KettleEntry *entry, const char *server, const char *tag)
{
    const char *folder = kettle_entry_path(entry, tag);
    return arena_printf(entry->arena, "%s%s", server, folder ? folder : "");
}

/* Makes the entry an action on the files of a folder, or on the one that each previous row names
 * after `row_prefix`. */
static void
act_on(KettleEntry *entry, const char *action, const char *folder, const char *row_prefix,
       const char *to)
{
    Node *source = node_add(kettle_list_action(entry, action), NULL, NODE_MAP);
    bool by_row = kettle_entry_is_on(entry, "copyprevious");
    const char *wildcard = kettle_entry_template(entry, "wildcard");
    node_add_text(source, "path",
                  by_row ? arena_printf(entry->arena, "%s${row.1}", row_prefix) : folder);
    node_add_text(source, "to", to);
    node_add_text(source, "match", by_row ? NULL : wildcard);
    node_add_bool(entry->node, "literal", true);
    if (by_row)
        node_add_bool(entry->node, "for_each_row", true);
}

static void
act_on_server(KettleEntry *entry, const char *action, const char *folder, const char *to)
{
    act_on(entry, action, folder,
           arena_printf(entry->arena, "%s%s", folder, *basename(folder) ? "/" : ""), to);
}

static void
get_files(KettleEntry *entry, const char *folder)
{
    act_on_server(entry, kettle_entry_is_on(entry, "remove") ? "move_files" : "copy_files", folder,
                  kettle_entry_required_path(entry, "targetdirectory"));
    node_add_bool(entry->node, "list", setting_is_on_or(entry->settings, "isaddresult", true));
}

void
kettle_entry_ftp_get(KettleEntry *entry)
{
    const Setting *settings = entry->settings;
    const char *server = server_of(entry, false);
    const char *folder = setting_find(settings, "FTPSdirectory") ? "FTPSdirectory" : "ftpdirectory";
    get_files(entry, folder_on(entry, server, folder));
    setting_ignore(settings, "createmovefolder movetodirectory date_time_format ifFileExists");
    node_add_text(entry->node, "if_exists",
                  !kettle_entry_is_on(entry, "only_new")                           ? "replace"
                  : setting_is(settings, "ifFileExists", "ifFileExistsCreateUniq") ? "rename"
                  : setting_is(settings, "ifFileExists", "ifFileExistsFail")       ? "fail"
                                                                                   : "skip");
    if (kettle_entry_is_on(entry, "movefiles") && !kettle_entry_is_on(entry, "remove"))
        node_add_text(entry->node, "then_move_to", folder_on(entry, server, "movetodirectory"));
    node_add_text(entry->node, "suffix",
                  kettle_entry_time_suffix(entry, "adddate", "addtime", "HHmmssSSS"));
    node_add_bool(entry->node, "suffix_last", !kettle_entry_is_on(entry, "AddDateBeforeExtension"));
}

void
kettle_entry_sftp_get(KettleEntry *entry)
{
    setting_ignore(entry->settings, "createtargetfolder");
    get_files(entry, folder_on(entry, server_of(entry, true), "sftpdirectory"));
    node_add_text(entry->node, "if_exists", "replace");
}

void
kettle_entry_ftp_put(KettleEntry *entry)
{
    act_on(entry, kettle_entry_is_on(entry, "remove") ? "move_files" : "copy_files",
           kettle_entry_required_path(entry, "localDirectory"), "",
           folder_on(entry, server_of(entry, false), "remoteDirectory"));
    node_add_text(entry->node, "if_exists",
                  kettle_entry_is_on(entry, "only_new") ? "skip" : "replace");
}

void
kettle_entry_sftp_put(KettleEntry *entry)
{
    const Setting *settings = entry->settings;
    setting_ignore(settings,
                   "createRemoteFolder createdestinationfolder destinationfolder localdirectory");
    bool moves = setting_is(settings, "aftersftpput", "move");
    bool deletes = kettle_deletes_sent(settings);
    bool by_row = kettle_entry_is_on(entry, "copyprevious"),
         listed = kettle_entry_is_on(entry, "copypreviousfiles") && !by_row;
    act_on(entry, deletes ? "move_files" : "copy_files",
           by_row || listed ? NULL : kettle_entry_required_path(entry, "localdirectory"), "",
           folder_on(entry, server_of(entry, true), "sftpdirectory"));
    node_add_text(entry->node, "if_exists", "replace");
    node_add_bool(entry->node, "listed", listed);
    node_add_bool(entry->node, "needs_files",
                  !kettle_entry_is_on(entry, "successWhenNoFile") && !listed);
    node_add_bool(entry->node, "list_sources",
                  kettle_entry_is_on(entry, "addFilenameResut") && !moves && !deletes);
    if (moves)
        node_add_text(entry->node, "then_move_to",
                      kettle_entry_required_path(entry, "destinationfolder"));
}

void
kettle_entry_ftp_delete(KettleEntry *entry)
{
    const Setting *settings = entry->settings;
    if (!kettle_entry_is_on(entry, "useproxy"))
        setting_ignore(settings, "proxy_host");
    bool is_sftp =
        setting_is(settings, "protocol", "SFTP") || setting_is(settings, "protocol", "SSH");
    act_on_server(entry, "delete_files",
                  folder_on(entry, server_of(entry, is_sftp), "ftpdirectory"), NULL);
    node_add_bool(entry->node, "required", true);
}
