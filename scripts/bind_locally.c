/* bind_locally LIBRARY: points DuckDB's references to its own symbols straight at them, in place,
 * as linking it with -Bsymbolic would have. Its code and its exports stay as they are.
 *
 * Otherwise the loader looks some 45,000 of them up by name at each start, which is a quarter of a
 * small run. */
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* What it shares with the C++ library is left to the loader. */
static bool
is_own(const Elf64_Sym *symbol, const char *name)
{
    int type = ELF64_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT) &&
           (strstr(name, "duckdb") || strstr(name, "icu_"));
}

static void
bind(char *file, const Elf64_Shdr *sections, const Elf64_Shdr *relocations)
{
    const Elf64_Shdr *table = &sections[relocations->sh_link];
    const Elf64_Shdr *slots = &sections[relocations->sh_info];
    const char *names = file + sections[table->sh_link].sh_offset;
    for (size_t i = 0; i < relocations->sh_size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela *each = (Elf64_Rela *)(file + relocations->sh_offset) + i;
        const Elf64_Sym *symbol =
            (const Elf64_Sym *)(file + table->sh_offset) + ELF64_R_SYM(each->r_info);
        Elf64_Xword type = ELF64_R_TYPE(each->r_info), slot = each->r_offset - slots->sh_addr;
        if (!is_own(symbol, names + symbol->st_name))
            continue;
        if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT) {
            each->r_info = R_X86_64_RELATIVE;
            each->r_addend += (Elf64_Sxword)symbol->st_value;
        } else if (type == R_X86_64_JUMP_SLOT && slot < slots->sh_size) {
            /* A lazy loader only adds the library's address to what a call's slot holds. */
            memcpy(file + slots->sh_offset + slot, &symbol->st_value, sizeof symbol->st_value);
        }
    }
}

int
main(int argc, char **argv)
{
    struct stat info;
    int fd = argc == 2 ? open(argv[1], O_RDWR) : -1;
    char *file = fd < 0 || fstat(fd, &info) != 0
                     ? MAP_FAILED
                     : mmap(NULL, (size_t)info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (file == MAP_FAILED) {
        perror("bind_locally");
        return 1;
    }
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    for (int i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_RELA)
            bind(file, sections, &sections[i]);
    return 0;
}
