#include "tiler/read/declarations.h"

static const char type_words[] = "void char short int long signed unsigned float double _Bool __signed __signed__";
static const char other_types[] =
    "_Complex __complex__ _Imaginary __int128 _Float16 __fp16 __bf16 _Float128 __float128";
static const char computed_types[] = "typeof __typeof __typeof__ _Atomic __auto_type";
static const char storage_words[] = "typedef static extern register auto inline __inline __inline__ _Noreturn "
                                    "_Thread_local __thread __extension__ constexpr";
static const char qualifiers[] = "const __const volatile __volatile__ restrict __restrict __restrict__";
static const char attributes[] = "__attribute__ __attribute _Alignas __declspec __asm__ __asm asm";

static nt_c_type *other(nt_cursor *c, const char *description) {
  return NT_NEW(c->job, nt_c_type, .kind = NT_C_OTHER, .description = description);
}

static nt_c_type *number(nt_cursor *c, const char *name) {
  return NT_NEW(c->job, nt_c_type, .kind = NT_C_NUMBER, .number = nt_type_named(name));
}

// A file that the tiler alone reads may leave out the headers of these.
static const char *standard_type(const char *name) {
  static const char *const standard[][2] = {
      {"bool", "bool"},
      {"int8_t", "signed char"},
      {"uint8_t", "unsigned char"},
      {"int16_t", "short"},
      {"uint16_t", "unsigned short"},
      {"int32_t", "int"},
      {"uint32_t", "unsigned"},
      {"int64_t intptr_t ptrdiff_t ssize_t", "long"},
      {"uint64_t uintptr_t size_t", "unsigned long"},
  };
  for (size_t i = 0; i < sizeof standard / sizeof *standard; i++)
    if (nt_is_one_of(name, standard[i][0]))
      return standard[i][1];
  return NULL;
}

static bool names_type(const nt_cursor *c, const char *name) {
  const nt_symbol *symbol = nt_look_up(c, name);
  return symbol ? symbol->kind == NT_TYPE_NAME : standard_type(name) != NULL;
}

bool nt_starts_declaration(const nt_cursor *c, int ahead) {
  const nt_token *token = nt_peek(c, ahead);
  const char *word = token->text;
  const char *const lists[] = {type_words,    other_types, computed_types,
                               storage_words, qualifiers,  "struct union enum __attribute__ _Alignas"};
  for (size_t i = 0; token->kind == NT_NAME && i < sizeof lists / sizeof *lists; i++)
    if (nt_is_one_of(word, lists[i]))
      return true;
  return token->kind == NT_NAME && names_type(c, word);
}

// Returns whether one of them changes the size or layout of a type.
static bool skip_attributes(nt_cursor *c) {
  const int first = c->next;
  while (nt_is_one_of(nt_peek(c, 0)->text, attributes)) {
    c->next++;
    nt_skip(c);
  }
  for (int i = first - c->next; i < 0; i++)
    if (nt_is_one_of(nt_peek(c, i)->text,
                     "vector_size __vector_size__ ext_vector_type mode __mode__ packed __packed__"))
      return true;
  return false;
}

static void parse_enumerators(nt_cursor *c) {
  for (int initialiser = 0, ordinal = 0; nt_peek(c, 0)->kind == NT_NAME; ordinal++) {
    nt_symbol *symbol =
        NT_NEW(c->job, nt_symbol, nt_peek(c, 0)->text, NT_ENUMERATOR, number(c, "int"), .token = c->next);
    c->next++;
    skip_attributes(c);
    if (nt_accept(c, "=")) {
      initialiser = c->next;
      ordinal = 0;
    }
    symbol->initialiser = initialiser;
    symbol->ordinal = ordinal;
    nt_declare(c, symbol);
    nt_skip_to(c, ",");
    nt_accept(c, ",");
  }
}

static void parse_members(nt_cursor *c, nt_symbols *members) {
  while (nt_starts_declaration(c, 0)) {
    const nt_symbol specifiers = nt_parse_specifiers(c);
    do {
      nt_symbol *member = nt_parse_declarator(c, specifiers);
      member->name = member->name ? member->name : "";
      member->type = nt_token_is(nt_peek(c, 0), ":") ? other(c, "a bit field") : member->type;
      NT_PUSH(c->job, *members, member);
      nt_skip_to(c, ",;");
    } while (nt_accept(c, ","));
    nt_accept(c, ";");
  }
  if (!nt_token_is(nt_peek(c, 0), "}"))
    NT_PUSH(c->job, *members, NT_NEW(c->job, nt_symbol, .name = "", .type = other(c, "of an unknown type")));
}

static const nt_c_type *parse_tagged(nt_cursor *c) {
  const char *word = nt_peek(c, 0)->text, *tag = NULL;
  const int first = c->next++;
  skip_attributes(c);
  if (nt_peek(c, 0)->kind == NT_NAME) {
    tag = nt_format(c->job, "%s %s", word, nt_peek(c, 0)->text);
    c->next++;
  }
  const bool defines = nt_accept(c, "{");
  const nt_symbol *known = tag ? nt_look_up(c, tag) : NULL;
  if (known && !defines)
    return known->type;
  nt_c_type *type = word[0] == 'e'   ? number(c, "int")
                    : word[0] == 'u' ? other(c, "a union")
                                     : NT_NEW(c->job, nt_c_type, .kind = NT_C_STRUCT);
  const bool completes = known && known->type->members && !known->type->members->count;
  type->members = completes ? known->type->members : NT_NEW(c->job, nt_symbols, 0);
  if (tag)
    nt_declare(c, NT_NEW(c->job, nt_symbol, tag, NT_TYPE_NAME, type, .token = first));
  if (!defines)
    return type;
  nt_enter(c);
  if (word[0] == 'e')
    parse_enumerators(c);
  else
    parse_members(c, type->members);
  nt_leave(c);
  nt_skip_to(c, "");
  nt_accept(c, "}");
  skip_attributes(c);
  // It may be padded or packed, which one more member that is no number tells.
  for (int i = first - c->next; i < 0; i++)
    if (nt_is_one_of(nt_peek(c, i)->text, attributes)) {
      NT_PUSH(c->job, *type->members, NT_NEW(c->job, nt_symbol, .name = "", .type = other(c, "padding")));
      return word[0] == 'e' ? other(c, "an enum with attributes") : type;
    }
  return type;
}

typedef struct type_words_seen {
  const char *base, *sign;
  int longs;
} type_words_seen;

static nt_c_type *type_of_words(nt_cursor *c, type_words_seen seen) {
  const char *base = seen.base ? seen.base : "int";
  if (strcmp(base, "void") == 0)
    return NT_NEW(c->job, nt_c_type, .kind = NT_C_VOID);
  if (seen.longs && strcmp(base, "int") != 0)
    return other(c, nt_format(c->job, "a long %s", base));
  base = seen.longs > 1 ? "long long" : seen.longs ? "long" : strcmp(base, "_Bool") == 0 ? "bool" : base;
  const bool is_unsigned = seen.sign && seen.sign[0] == 'u';
  if (is_unsigned && strcmp(base, "int") == 0)
    return number(c, "unsigned");
  if (is_unsigned || (seen.sign && strcmp(base, "char") == 0))
    base = nt_format(c->job, "%s %s", is_unsigned ? "unsigned" : "signed", base);
  return nt_type_named(base) ? number(c, base) : other(c, nt_format(c->job, "of the type '%s'", base));
}

// A name that nothing declares is a type if another name follows it.
static const nt_c_type *parse_type_name(nt_cursor *c) {
  const char *word = nt_peek(c, 0)->text;
  const nt_symbol *symbol = nt_look_up(c, word);
  const bool declares = nt_peek(c, 1)->kind == NT_NAME || nt_token_is(nt_peek(c, 1), "*");
  if (nt_peek(c, 0)->kind != NT_NAME || !(names_type(c, word) || (!symbol && declares)))
    return NULL;
  c->next++;
  return symbol                ? symbol->type
         : standard_type(word) ? number(c, standard_type(word))
                               : other(c, nt_format(c->job, "of the unknown type '%s'", word));
}

nt_symbol nt_parse_specifiers(nt_cursor *c) {
  nt_symbol shared = {0};
  type_words_seen seen = {0};
  const nt_c_type *named = NULL, *unusable = NULL;
  bool is_const = false;
  for (;;) {
    unusable = skip_attributes(c) ? other(c, "of a vector or machine type") : unusable;
    const char *word = nt_peek(c, 0)->text;
    if (nt_is_one_of(word, "struct union enum")) {
      named = parse_tagged(c);
      continue;
    }
    if (nt_is_one_of(word, storage_words) || nt_is_one_of(word, qualifiers)) {
      shared.kind = strcmp(word, "typedef") == 0 ? NT_TYPE_NAME : shared.kind;
      shared.is_static |= nt_is_one_of(word, "static _Thread_local __thread");
      shared.is_global |= strcmp(word, "extern") == 0;
      shared.is_register |= strcmp(word, "register") == 0;
      is_const |= strstr(word, "const") != NULL;
      unusable = strstr(word, "volatile") ? other(c, "volatile") : unusable;
    } else if (nt_is_one_of(word, other_types) || nt_is_one_of(word, computed_types)) {
      named = unusable = other(c, nt_format(c->job, "declared with '%s'", word));
      if (nt_is_one_of(word, computed_types) && nt_token_is(nt_peek(c, 1), "(")) {
        c->next++;
        nt_skip(c);
        continue;
      }
    } else if (strcmp(word, "long") == 0) {
      seen.longs++;
    } else if (nt_is_one_of(word, type_words) && strstr(word, "signed")) {
      seen.sign = word;
    } else if (nt_is_one_of(word, type_words)) {
      seen.base = seen.base && strcmp(word, "int") == 0 ? seen.base : word;
    } else if (named || seen.base || seen.longs || seen.sign || !(named = parse_type_name(c))) {
      break;
    } else {
      continue;
    }
    c->next++;
  }
  const nt_c_type *type = unusable ? unusable : named ? named : type_of_words(c, seen);
  nt_c_type *qualified = nt_duplicate(c->job, type, sizeof *type);
  qualified->is_const |= is_const;
  shared.type = qualified;
  return shared;
}

static void parse_qualifiers(nt_cursor *c, nt_c_type *type) {
  for (; skip_attributes(c), nt_is_one_of(nt_peek(c, 0)->text, qualifiers) || nt_token_is(nt_peek(c, 0), "static");
       c->next++)
    type->is_restrict |= strstr(nt_peek(c, 0)->text, "restrict") != NULL;
}

static nt_symbols *parse_parameters(nt_cursor *c) {
  const nt_cursor outside = *c;
  nt_symbols *parameters = NT_NEW(c->job, nt_symbols, 0);
  c->in_function = true;
  do {
    if (nt_token_is(nt_peek(c, 0), ")"))
      break;
    const bool is_variadic = nt_token_is(nt_peek(c, 0), ".");
    nt_symbol *parameter = nt_parse_declarator(c, nt_parse_specifiers(c));
    parameter->name = parameter->name ? parameter->name : is_variadic ? "..." : "";
    parameter->is_parameter = true;
    if (is_variadic || parameter->type->kind == NT_C_FUNCTION)
      parameter->type = other(c, is_variadic ? "a list of arguments" : "a function");
    if (parameter->type->kind != NT_C_VOID)
      NT_PUSH(c->job, *parameters, nt_declare(c, parameter));
    nt_skip_to(c, ",");
  } while (nt_accept(c, ","));
  c->scope = outside.scope;
  c->in_function = outside.in_function;
  return parameters;
}

static const nt_c_type *parse_suffixes(nt_cursor *c, const nt_c_type *base) {
  const bool is_array = nt_accept(c, "[");
  if (!is_array && !nt_accept(c, "("))
    return base;
  nt_c_type *type = NT_NEW(c->job, nt_c_type, .kind = is_array ? NT_C_ARRAY : NT_C_FUNCTION, .scope = c->scope);
  nt_enter(c);
  if (is_array) {
    parse_qualifiers(c, type);
    type->length = nt_token_is(nt_peek(c, 0), "]") ? 0 : c->next;
  } else {
    type->members = parse_parameters(c);
  }
  nt_skip_to(c, "");
  nt_accept(c, is_array ? "]" : ")");
  type->of = parse_suffixes(c, base);
  nt_leave(c);
  return type;
}

static void parse_declarator(nt_cursor *c, nt_symbol *symbol) {
  while (nt_accept(c, "*")) {
    nt_c_type *pointer = NT_NEW(c->job, nt_c_type, .kind = NT_C_POINTER, .of = symbol->type);
    parse_qualifiers(c, pointer);
    symbol->type = pointer;
  }
  const nt_token *after = nt_peek(c, 1);
  const bool is_nested = nt_token_is(nt_peek(c, 0), "(") &&
                         (nt_token_is(after, "*") || (after->kind == NT_NAME && !nt_starts_declaration(c, 1)));
  const int inner = c->next + 1;
  symbol->token = c->next;
  if (is_nested) {
    nt_skip(c);
  } else if (nt_peek(c, 0)->kind == NT_NAME && !nt_is_one_of(nt_peek(c, 0)->text, attributes)) {
    symbol->name = nt_peek(c, 0)->text;
    c->next++;
  }
  symbol->type = parse_suffixes(c, symbol->type);
  if (is_nested) {
    const int end = c->next;
    c->next = inner;
    nt_enter(c);
    parse_declarator(c, symbol);
    nt_leave(c);
    c->next = end;
  }
}

nt_symbol *nt_parse_declarator(nt_cursor *c, nt_symbol specifiers) {
  nt_symbol *symbol = nt_duplicate(c->job, &specifiers, sizeof specifiers);
  parse_declarator(c, symbol);
  symbol->token = symbol->token < c->tokens.count ? symbol->token : c->tokens.count - 1;
  if (skip_attributes(c))
    symbol->type = other(c, "of a vector or machine type");
  return symbol;
}

// Before C89, the parameters' types came between their list and the body.
static void parse_old_parameters(nt_cursor *c, const nt_symbols *parameters) {
  while (nt_starts_declaration(c, 0)) {
    const nt_symbol specifiers = nt_parse_specifiers(c);
    do {
      const nt_symbol *typed = nt_parse_declarator(c, specifiers);
      NT_EACH (nt_symbol *const, parameter, *parameters)
        if (typed->name && strcmp((*parameter)->name, typed->name) == 0)
          (*parameter)->type = typed->type;
    } while (nt_accept(c, ","));
    nt_accept(c, ";");
  }
}

nt_symbol *nt_skim_declaration(nt_cursor *c) {
  const nt_symbol specifiers = nt_parse_specifiers(c);
  do {
    nt_symbol *declared = nt_parse_declarator(c, specifiers);
    nt_symbol *symbol = declared->name ? nt_declare(c, declared) : declared;
    const bool may_define = declared->name && declared->type->kind == NT_C_FUNCTION && !c->in_function;
    if (may_define)
      parse_old_parameters(c, declared->type->members);
    const bool defines = may_define && nt_token_is(nt_peek(c, 0), "{");
    if (defines || nt_accept(c, "=")) {
      symbol->type = declared->type;
      symbol->initialiser = c->next;
    }
    if (defines)
      return symbol;
    nt_skip_to(c, ",;");
  } while (nt_accept(c, ","));
  nt_accept(c, ";");
  return NULL;
}
