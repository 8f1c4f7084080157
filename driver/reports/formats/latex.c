// A whole document for pdflatex, or a table for another one.
#include "driver/reports/formats/document.h"

#include "driver/support/text.h"

#include <ctype.h>
#include <string.h>

enum { LINES_PER_PAGE = 60, LONGEST_UNWRAPPED = 120 };

static const char *command_for(uint32_t character) {
  static const struct {
    uint32_t character;
    const char *command;
  } commands[] = {{'\\', "\\textbackslash{}"},
                  {'^', "\\textasciicircum{}"},
                  {'~', "\\textasciitilde{}"},
                  {'<', "\\textless{}"},
                  {'>', "\\textgreater{}"},
                  {'|', "\\textbar{}"},
                  {'`', "\\`{}"},
                  {'"', "\\texttt{\\char34}"},
                  {'[', "{[}"},
                  {']', "{]}"},
                  {'*', "{*}"},
                  {U'µ', "$\\mu$"},
                  {U'×', "$\\times$"},
                  {U'±', "$\\pm$"}};
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
    if (commands[i].character == character)
      return commands[i].command;
  return NULL;
}

// What pdflatex's default fonts can set.
static bool has_glyph(uint32_t character) {
  return character < 0x7f || (character >= U'À' && character <= U'ÿ' && character != U'Ð' && character != U'Þ' &&
                              character != U'ð' && character != U'þ');
}

static void write_text(FILE *out, const char *before, const char *text, const char *after) {
  fputs(before, out);
  while (*text) {
    const int exponent = *text == '^' ? (int)strspn(text + 1, "0123456789") : 0;
    if (exponent) {
      fprintf(out, "$^{%.*s}$", exponent, text + 1);
      text += 1 + exponent;
      continue;
    }
    if (isalnum((unsigned char)*text) || *text == ' ') {
      putc_unlocked(*text++, out);
      continue;
    }
    const char *start = text;
    const uint32_t character = nm_text_next(&text);
    if (command_for(character))
      fputs(command_for(character), out);
    else if (strchr("#$%&_{}", *start))
      fprintf(out, "\\%c", *start);
    else if (!has_glyph(character))
      fprintf(out, "{[U+%04X]}", character);
    else
      fwrite(start, 1, text - start, out);
    // "--profile" must not turn into a dash.
    if (strchr("-'", *start) && *text == *start)
      fputs("{}", out);
  }
  fputs(after, out);
}

static void begin(FILE *out, const char *title) {
  fputs("\\documentclass{article}\n"
        "\\usepackage[a4paper,margin=15mm,includefoot]{geometry}\n"
        "\\usepackage{booktabs,graphicx,longtable}\n"
        "\\setlength{\\parindent}{0pt}\n\\setlength{\\parskip}{1ex}\n\\setlength{\\tabcolsep}{4pt}\n"
        "\\begin{document}\n\\raggedright\\small\n",
        out);
  write_text(out, "{\\LARGE ", title, "\\par}\n\n");
}

static void heading(FILE *out, int level, const char *text) {
  write_text(out, level == 1 ? "\\section*{" : "\\subsection*{", text, "}\n\n");
}

static void paragraph(FILE *out, const char *text) {
  write_text(out, "", text, "\n\n");
}

static void list(FILE *out, const char *title, const char *const *items, int count) {
  write_text(out, "\\textbf{", title,
             "}\n\\begin{list}{--}{\\topsep=-1ex\\itemsep=0pt\\parsep=0pt\\leftmargin=1.5em}\n");
  for (int i = 0; i < count; i++)
    write_text(out, "\\item{} ", items[i], "\n");
  fputs("\\end{list}\\smallskip\n\n", out);
}

static void verdict(FILE *out, const nm_verdict *verdict) {
  write_text(out, "\\textbf{", verdict->word, "}: ");
  paragraph(out, verdict->summary);
  for (int i = 0; i < verdict->finding_count; i++)
    write_text(out, "{\\small ", verdict->findings[i], "\\par}\n\n");
}

static void write_across(FILE *out, const nm_table *table, const char *style, const char *text) {
  fprintf(out, "\\multicolumn{%d}{@{}%s@{}}{%s", table->column_count,
          nm_text_width(text) > LONGEST_UNWRAPPED ? "p{.9\\linewidth}" : "l", style);
  write_text(out, "{", text, "}} \\\\\n");
}

static void write_header(FILE *out, const nm_table *table, const char *environment) {
  static const char *const alignments[] = {"l", "r", "@{\\,}l"};
  fprintf(out, "\\begin{%s}{@{}", environment);
  for (int i = 0; i < table->column_count; i++)
    fputs(alignments[table->columns[i].kind], out);
  fputs("@{}}\n\\toprule\n", out);
  for (int i = 0; i < table->column_count; i++)
    write_text(out, i ? " & " : "", table->columns[i].title, "");
  fputs(" \\\\\n\\midrule\n", out);
}

static void write_row(FILE *out, const nm_table *table, const nm_table_row *row) {
  if (row->section) {
    fputs(row == table->rows ? "" : "\\addlinespace\n", out);
    write_across(out, table, "\\emph", row->section);
  }
  for (int i = 0; i < table->column_count; i++) {
    const bool is_bold = i == 0 && row->style != NM_ROW_PLAIN;
    write_text(out, is_bold ? "\\textbf{" : i ? " & " : "", row->cell[i], is_bold ? "}" : "");
  }
  fputs(" \\\\\n", out);
  if (row->remark)
    write_across(out, table, "\\quad", row->remark);
}

static void write_rows(FILE *out, const nm_table *table) {
  for (int i = 0; i < table->row_count; i++)
    write_row(out, table, &table->rows[i]);
  fputs("\\bottomrule\n", out);
}

// It shrinks if it is wider than the line.
static void write_fitted(FILE *out, const nm_table *table) {
  fputs("\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n", out);
  write_header(out, table, "tabular");
  write_rows(out, table);
  fputs("\\end{tabular}}\\par\\smallskip\n", out);
}

// A long table cannot shrink, so its type is small and close.
static void table(FILE *out, const nm_table *table) {
  int lines = table->row_count;
  for (int i = 0; i < table->row_count; i++)
    lines += 2 * (table->rows[i].section != NULL) + 2 * (table->rows[i].remark != NULL);
  const bool is_long = lines > LINES_PER_PAGE;
  fputs(is_long ? "\\begingroup\\setlength{\\LTleft}{0pt}\n" : "\\begin{minipage}{\\linewidth}\n", out);
  write_text(out, "\\textbf{", table->caption, "}\\par\\nopagebreak\\smallskip\\footnotesize\n");
  if (is_long) {
    fputs("\\tiny\\setlength{\\tabcolsep}{2pt}\n", out);
    write_header(out, table, "longtable");
    fputs("\\endhead\n", out);
    write_rows(out, table);
    fputs("\\end{longtable}\\footnotesize\n", out);
  } else {
    write_fitted(out, table);
  }
  if (table->note)
    write_text(out, "", table->note, "\\par\n");
  fputs(is_long ? "\\endgroup\\medskip\n\n" : "\\end{minipage}\\medskip\n\n", out);
}

// The letters and digits of the words, joined by hyphens.
static void write_label(FILE *out, const char *words) {
  fputs("\\label{tab:", out);
  for (bool is_first = true, has_gap = false; *words; words++) {
    const bool is_kept = isalnum((unsigned char)*words);
    if (is_kept)
      fprintf(out, "%s%c", has_gap && !is_first ? "-" : "", tolower((unsigned char)*words));
    is_first &= !is_kept;
    has_gap = !is_kept;
  }
  fputs("}\n", out);
}

static void fragment(FILE *out, const nm_table *table) {
  fputs("% Written by nestmark. It needs \\usepackage{booktabs,graphicx}.\n\\begin{table}\n", out);
  write_text(out, "\\caption{", table->caption, " ");
  write_text(out, "", table->note, "}\n");
  write_label(out, table->label);
  fputs("\\medskip\\centering\\footnotesize\\setlength{\\tabcolsep}{3pt}\n", out);
  write_fitted(out, table);
  fputs("\\end{table}\n", out);
}

const nm_document_format nm_latex_format = {begin,   heading, paragraph, list,
                                            verdict, table,   fragment,  "\\end{document}\n"};
