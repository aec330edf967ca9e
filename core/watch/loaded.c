#include "loaded.h"

#include <link.h>
#include <stddef.h>
#include <string.h>

struct SymbolTable {
  ElfW(Addr) base;
  const uint32_t* hash;
  const ElfW(Sym) * symbols;
  const char* names;
  const ElfW(Half) * versions;
};

enum { kMostLibraries = 1024, kHiddenVersion = 0x8000 };

static struct SymbolTable tables[kMostLibraries];
static size_t table_count;
static size_t libraries_at_start;

static void* at_address(ElfW(Addr) address) {
  return (void*)address; /* NOLINT(performance-no-int-to-ptr): the loader gives addresses as numbers. */
}

static const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info* object) {
  for (size_t i = 0; i < object->dlpi_phnum; ++i) {
    if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
      return at_address(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
  }
  return NULL;
}

static int add_table(struct dl_phdr_info* object, size_t size, void* is_past_own) {
  (void)size;
  const ElfW(Dyn)* entry = dynamic_section(object);
  if (!*(int*)is_past_own || entry == NULL) {
    *(int*)is_past_own |= entry == _DYNAMIC;
    return 0;
  }
  struct SymbolTable table = {.base = object->dlpi_addr};
  for (; entry->d_tag != DT_NULL; ++entry) {
    /* Most loaders, but not all, have added the base already. */
    const void* address = at_address(entry->d_un.d_ptr + (entry->d_un.d_ptr < table.base ? table.base : 0));
    if (entry->d_tag == DT_GNU_HASH) table.hash = address;
    if (entry->d_tag == DT_SYMTAB) table.symbols = address;
    if (entry->d_tag == DT_STRTAB) table.names = address;
    if (entry->d_tag == DT_VERSYM) table.versions = address;
  }
  if (table.hash != NULL && table.hash[0] != 0) tables[table_count++] = table;
  return table_count == kMostLibraries;
}

void index_libraries(void) {
  int is_past_own = 0;
  dl_iterate_phdr(add_table, &is_past_own);
}

/* The default version, or else an old one: programs that were built long ago still call __xstat. */
static void* find_in(const struct SymbolTable* table, const char* name, uint32_t hash) {
  const uint32_t bucket_count = table->hash[0];
  const uint32_t first_symbol = table->hash[1];
  const uint32_t* buckets = table->hash + 4 + table->hash[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
  const uint32_t* chain = buckets + bucket_count - first_symbol;
  void* found = NULL;
  for (uint32_t i = buckets[hash % bucket_count]; i >= first_symbol && i != 0; ++i) {
    const ElfW(Sym)* symbol = &table->symbols[i];
    if ((chain[i] | 1) == (hash | 1) && symbol->st_shndx != SHN_UNDEF &&
        ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && strcmp(table->names + symbol->st_name, name) == 0) {
      found = at_address(table->base + symbol->st_value);
      if (table->versions == NULL || (table->versions[i] & kHiddenVersion) == 0) break;
    }
    if ((chain[i] & 1) != 0) break;
  }
  return found;
}

void* find_next(const char* name) {
  uint32_t hash = 5381;
  for (const char* c = name; *c != '\0'; ++c) hash = hash * 33 + (unsigned char)*c;
  void* found = NULL;
  for (size_t i = 0; i < table_count && found == NULL; ++i) found = find_in(&tables[i], name, hash);
  return found;
}

struct Visit {
  void (*visit)(const char* file);
  size_t seen;
};

static int visit_if_new(struct dl_phdr_info* object, size_t size, void* data) {
  (void)size;
  struct Visit* walk = data;
  if (walk->seen++ >= libraries_at_start && strchr(object->dlpi_name, '/') != NULL &&
      dynamic_section(object) != _DYNAMIC)
    walk->visit(object->dlpi_name);
  return 0;
}

void visit_new_libraries(void (*visit)(const char* file)) {
  struct Visit walk = {visit, 0};
  dl_iterate_phdr(visit_if_new, &walk);
  /* Later ones may be unloaded and others take their places, so only these are known by position. */
  if (libraries_at_start == 0) libraries_at_start = walk.seen;
}

static int has_go_note(struct dl_phdr_info* program, size_t size, void* found) {
  (void)size;
  for (size_t i = 0; i < program->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &program->dlpi_phdr[i];
    const char* at = at_address(program->dlpi_addr + segment->p_vaddr);
    const char* end = segment->p_type == PT_NOTE ? at + segment->p_filesz : at;
    while (end - at > (ptrdiff_t)sizeof(ElfW(Nhdr)) + 3) {
      const ElfW(Nhdr)* note = (const ElfW(Nhdr)*)at;
      *(int*)found |= memcmp(note + 1, "Go", 3) == 0;
      at += sizeof *note + ((note->n_namesz + 3UL) & ~3UL) + ((note->n_descsz + 3UL) & ~3UL);
    }
  }
  return 1; /* The program comes first. */
}

int is_go_program(void) {
  int found = 0;
  dl_iterate_phdr(has_go_note, &found);
  return found;
}
