/* Makes a URL of the settings that Kettle's FTP and SFTP types share. */
#include "front/kettle/file_server.h"

#include "front/kettle/password.h"

static const char *
part(KettleFile *file, const Setting *settings, const char *tag)
{
    return kettle_url_part(file, kettle_template(file, setting_text(settings, tag)));
}

/* Only the FTPS types have one. */
static const char *
connection_type(const Setting *settings)
{
    const char *type = setting_text_or(settings, "connection_type", "");
    const char *to_delete = setting_text_or(settings, "ftps_connection_type", "");
    return setting_is(settings, "protocol", "FTPS") ? to_delete : type;
}

/* The tags of a proxy's host stay unread, so a file that uses one is refused. */
const char *
kettle_file_server(KettleFile *file, const char *owner, const Setting *settings, bool is_sftp)
{
    setting_ignore(settings,
                   "password keyfilename keyfilepass compression proxyType proxyPort proxyUsername "
                   "proxyPassword proxy_port proxy_username proxy_password socksproxy_port "
                   "socksproxy_username socksproxy_password timeout active");
    if (!setting_text(settings, "servername"))
        kettle_file_refuse(file, owner, settings->line, "it names no server");
    bool has_key = is_sftp && (setting_is_on(settings, "usekeyfilename") ||
                               setting_is_on(settings, "publicpublickey"));
    bool is_ascii = !is_sftp && !setting_is_on_or(settings, "binary", true);
    Buf url = {0};
    const char *type = connection_type(settings);
    buf_printf(&url, "%s://%s",
               is_sftp                         ? "sftp"
               : strcasestr(type, "IMPLICIT_") ? "ftps"
                                               : "ftp",
               part(file, settings, "username"));
    if (strcasestr(type, "AUTH_"))
        buf_add_text(&url, ";tls");
    if (has_key)
        buf_printf(&url, ";key=%s", part(file, settings, "keyfilename"));
    if (!is_sftp && setting_is_on(settings, "active"))
        buf_add_text(&url, ";active");
    if (is_ascii)
        buf_add_text(&url, ";ascii");
    const char *secret =
        kettle_secret(file, owner, setting_text(settings, has_key ? "keyfilepass" : "password"));
    if (secret)
        buf_printf(&url, ":%s", kettle_url_part(file, secret));
    buf_printf(&url, "@%s", part(file, settings, "servername"));
    const char *port = part(file, settings, setting_find(settings, "port") ? "port" : "serverport");
    buf_printf(&url, "%s%s/%s", *port ? ":" : "", port, is_sftp ? "~/" : "");
    return buf_finish(&url, file->arena);
}

bool
kettle_deletes_sent(const Setting *settings)
{
    bool in_old_spelling = setting_is_on(settings, "remove");
    return setting_is(settings, "aftersftpput", "delete") ||
           (in_old_spelling && !setting_is(settings, "aftersftpput", "move"));
}

const char *
kettle_s3_login(KettleFile *file, const char *owner, const Setting *settings, const char *id_tag,
                const char *secret_tag)
{
    const char *id = kettle_secret(file, "S3 key id", setting_text(settings, id_tag));
    const char *secret = kettle_secret(file, owner, setting_text(settings, secret_tag));
    return id ? arena_printf(file->arena, "%s:%s@", kettle_url_part(file, id),
                             kettle_url_part(file, secret))
              : "";
}
