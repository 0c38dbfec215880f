/* The entries MAIL, HTTP and XSLT. */
#include "expr/expr.h"
#include "front/kettle/entry.h"
#include "front/kettle/mail.h"
#include "front/kettle/password.h"

static void
add_line(KettleEntry *entry, Buf *body, const char *label, const char *text)
{
    if (text)
        buf_printf(body, "%s%s%s",
                   !body->len                                   ? ""
                   : setting_is_on(entry->settings, "use_HTML") ? "<br>\n"
                                                                : "\n",
                   label, text);
}

void
kettle_entry_mail(KettleEntry *entry)
{
    const Setting *settings = entry->settings;
    Node *mail = kettle_action(entry, "mail", NULL);
    kettle_mail_describe(entry->file, settings, mail);
    for (int i = 0; kettle_mail_tags[i][0]; i++) {
        const char *text = kettle_entry_template(entry, kettle_mail_tags[i][0]);
        node_add_text(mail, kettle_mail_tags[i][1], text);
    }
    if (setting_is_on(settings, "use_auth")) {
        node_add_text(mail, "user", kettle_entry_template(entry, "auth_user"));
        node_add_text(
            mail, "password",
            kettle_secret(entry->file, entry->name, setting_text(settings, "auth_password")));
    }
    bool reports = !setting_is_on(settings, "only_comment");
    Buf body = {0};
    /* Kettle pastes variables into HTML as markup. */
    add_line(entry, &body, "",
             setting_is_on(settings, "use_HTML")
                 ? kettle_sql_template(entry->file, setting_text(settings, "comment"))
                 : kettle_entry_template(entry, "comment"));
    add_line(entry, &body, "Job: ",
             reports ? kettle_literal(entry->file, setting_text(entry->file->root, "name")) : NULL);
    add_line(entry, &body,
             "Date: ", setting_is_on(settings, "include_date") ? "${now:%Y/%m/%d %H:%M:%S}" : NULL);
    add_line(entry, &body, "Contact: ", kettle_entry_template(entry, "contact_person"));
    add_line(entry, &body, "Phone: ", kettle_entry_template(entry, "contact_phone"));
    node_add_text(mail, "body", buf_finish(&body, entry->arena));
    node_add_bool(mail, "report", reports);
    SettingList kinds = setting_list(settings, "filetypes/filetype");
    Node *list = setting_is_on(settings, "include_files")
                     ? node_add(mail, "attach_results", NODE_LIST)
                     : NULL;
    for (int i = 0; list && i < kinds.count; i++)
        node_add_text(list, NULL, kettle_literal(entry->file, setting_text(kinds.items[i], "")));
    setting_ignore(settings, list ? "filetypes" : "filetypes zip_files");
}

/* Writes the bytes of the column `response` as they are. */
static Node *
add_file_writer(KettleEntry *entry, Node *pipeline, const char *path, bool is_listed)
{
    Node *writer = kettle_pipeline_add(entry, pipeline, "write_text", path);
    node_add_text(node_add(writer, "columns", NODE_LIST), NULL, "response");
    node_add_text(writer, "newline", "none");
    node_add_text(writer, "compression", "none");
    node_add_bool(writer, "needs_rows", true);
    node_add_bool(writer, "remember_files", is_listed);
    return writer;
}

void
kettle_entry_http(KettleEntry *entry)
{
    const Setting *settings = entry->settings;
    setting_ignore(settings, "password url_fieldname targetfilename_extention");
    const char *url = kettle_entry_template(entry, "url"),
               *path = kettle_entry_path(entry, "targetfilename");
    const char *upload = kettle_entry_path(entry, "uploadfilename");
    const char *ending = kettle_entry_template(entry, "targetfilename_extention");
    if (!url || !path)
        kettle_entry_refuse(entry, "it names no URL or no file");
    if (path && setting_is_on(settings, "date_time_added"))
        path = arena_printf(entry->arena, "%s${now:_%%Y%%m%%d_%%H%%M%%S}%s%s", path,
                            ending ? "." : "", ending ? ending : "");
    Node *pipeline = kettle_pipeline(entry);
    Node *row = kettle_pipeline_add(entry, pipeline, "values", NULL);
    node_add_text(node_add(row, "columns", NODE_LIST), NULL, "request");
    Node *request = kettle_pipeline_add(entry, pipeline, "http", url);
    node_add_bool(request, "binary", true);
    if (upload)
        node_add_printf(request, "body", "file_bytes(%s)", expr_quote_text(entry->arena, upload));
    if (node_add_text(request, "user", kettle_entry_template(entry, "username")))
        node_add_text(request, "password",
                      kettle_secret(entry->file, entry->name, setting_text(settings, "password")));
    const char *proxy = kettle_entry_template(entry, "proxy_host"),
               *port = kettle_entry_template(entry, "proxy_port");
    if (proxy)
        node_add_printf(request, "proxy", "%s:%s", proxy, port ? port : "80");
    SettingList headers = setting_list(settings, "headers/header");
    Node *list = node_add(request, "headers", NODE_LIST);
    for (int i = 0; i < headers.count; i++) {
        const char *value =
            kettle_template(entry->file, setting_text(headers.items[i], "header_value"));
        Node *header = node_add(list, NULL, NODE_MAP);
        node_add_text(header, "name",
                      kettle_template(entry->file, setting_text(headers.items[i], "header_name")));
        node_add_text(header, "expr", expr_quote_text(entry->arena, value ? value : ""));
    }
    node_add_bool(add_file_writer(entry, pipeline, path,
                                  setting_is_on_or(settings, "addfilenameresult", true)),
                  "append", setting_is_on(settings, "file_appended"));
}

void
kettle_entry_xslt(KettleEntry *entry)
{
    const Setting *settings = entry->settings;
    setting_ignore(settings, "xsltfactory");
    const char *input = kettle_entry_path(entry, "xmlfilename"),
               *path = kettle_entry_path(entry, "outputfilename");
    if (!input || !path)
        kettle_entry_refuse(entry, "it names no file");
    enum {
        MAKE_UNIQUE,
        DO_NOTHING,
        FAIL
    }; /* for an output that exists; anything else replaces it */
    int64_t if_there = setting_int(settings, "iffileexists", -1);
    if (if_there == MAKE_UNIQUE)
        kettle_entry_refuse(entry, "a unique name for an output that exists is not supported");
    Node *pipeline = kettle_pipeline(entry);
    node_add_bool(kettle_pipeline_add(entry, pipeline, "read_whole", input), "binary", true);
    if (if_there == DO_NOTHING || if_there == FAIL)
        kettle_pipeline_add(entry, pipeline, "filter",
                            arena_printf(entry->arena, "not file_exists(%s)%s",
                                         expr_quote_text(entry->arena, path ? path : ""),
                                         if_there == FAIL ? " or error('the output exists')" : ""));
    Node *added = kettle_pipeline_add(entry, pipeline, "transform_xml", "content");
    node_add_text(added, "stylesheet", kettle_entry_path(entry, "xslfilename"));
    node_add_text(added, "as", "response");
    node_add_bool(added, "binary", true);
    add_file_writer(entry, pipeline, path, setting_is_on(settings, "addfiletoresult"));
}
