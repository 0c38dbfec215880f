/* Keeps a target harmless whatever its input. The linker sends our calls that start a program or
 * load a library here (cmake/fuzz.cmake), and every network client is such a library. On a kernel
 * with Landlock, the folders outside the scratch one can be neither changed nor listed. */
#include "base/dynlib.h"
#include "fuzz/fuzz.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READ = LANDLOCK_ACCESS_FS_READ_FILE,
    LIST_FOLDER = LANDLOCK_ACCESS_FS_READ_DIR,
    /* All of Landlock's first version, but for starting the sanitizer's symbolizer. */
    EVERYTHING = (2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1) & ~LANDLOCK_ACCESS_FS_EXECUTE,
};

static const char *allowed_libraries;

pid_t __wrap_fork(void);
int __wrap_posix_spawn(void);
int __wrap_posix_spawnp(void);
__typeof__(dynlib_load) __wrap_dynlib_load, __real_dynlib_load;

pid_t
__wrap_fork(void)
{
    errno = EPERM;
    return -1;
}

int
__wrap_posix_spawn(void)
{
    return EPERM;
}

int
__wrap_posix_spawnp(void)
{
    return EPERM;
}

Status
__wrap_dynlib_load(const char *file, const char *const *names, void *table, atomic_bool *loaded,
                   Error *err)
{
    char stem[64] = "";
    memcpy(stem, file, MIN(strcspn(file, "."), sizeof stem - 1));
    if (!text_is_among(stem, allowed_libraries))
        return error_set(err, ERR_RUN, "this target may not load %s", file);
    TRY(__real_dynlib_load(file, names, table, loaded, err));
    for (size_t i = 0; names[i]; i++)
        if (http_stand_in(names[i]))
            ((void **)table)[i] = http_stand_in(names[i]);
    return OK;
}

static void
allow(int rules, const char *path, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {access, open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return;
    EXPECT(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0);
    close(rule.parent_fd);
}

void
sandbox_enter(const char *libraries)
{
    static const char *const readable[] = {"/usr",
                                           "/etc/ld.so.cache",
                                           "/proc/self/exe",
                                           "/sys/fs/cgroup",
                                           "/sys/devices/system/cpu",
                                           FUZZ_PROJECT_DIR "/.deps/duckdb",
                                           FUZZ_PROJECT_DIR "/tests/support"};
    allowed_libraries = libraries;
    struct landlock_ruleset_attr handled = {.handled_access_fs = EVERYTHING};
    int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0)
        return;
    for (size_t i = 0; i < COUNT_OF(readable); i++)
        allow(rules, readable[i], READ);
    allow(rules, "/proc/self", READ | LIST_FOLDER); /* for the leak checker */
    allow(rules, "/dev/null", READ | LANDLOCK_ACCESS_FS_WRITE_FILE);
    allow(rules, ".", EVERYTHING);
    allow(rules, "../corpus", EVERYTHING);
    allow(rules, "../findings", EVERYTHING);
    allow(rules, "../seeds", READ | LIST_FOLDER);
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(syscall(SYS_landlock_restrict_self, rules, 0) == 0);
    close(rules);
}
