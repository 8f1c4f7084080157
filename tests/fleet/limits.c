#include "driver/fleet/limits.h"
#include "tests/reports/fixtures.h"

#include <string.h>

#define HEADER "device,benchmark,variant,size,unit,min,max,note\n"
#define SEMICOLONS "device;benchmark;variant;size;unit;min\n"

static nm_registry registry;

// The limits, one a line, or the error.
static const char *read_back(const char *text) {
  write_file("limits.csv", text);
  nm_limits limits;
  nm_error error;
  FILE *out = capture();
  if (nm_limits_read("limits.csv", &registry, &limits, &error) != 0)
    fputs(error.text, out);
  else
    NM_EACH (const nm_limit, limit, limits.limit, limits.count)
      fprintf(out, "%s|%s|%s|%s|%g|%g\n", limit->device, limit->benchmark, limit->variant, limit->size, limit->min,
              limit->max);
  nm_limits_free(&limits);
  return captured(out);
}

static void spreadsheets_give_the_same_limits(void **state) {
  (void)state;
  static const char *const files[] = {
      HEADER "*H100*,ceiling.triad,,n=1024,GB/s,2900.5,,\n",
      "\xef\xbb\xbf" HEADER "*H100*,ceiling.triad,*,2^10,GB/s,\"2,900.5\",,\"two\r\nlines, \"\"quoted\"\"\"",
      "Limits for \"hall B;;\r\n;;\r\n MIN "
      ";Unit;Owner;Size;Variant;Benchmark;Device\r\n\r\n2.900,5;gb/s;me;1024;;Ceiling.Triad; *H100* \r\n;;;\r\n",
      "sep=;\r" SEMICOLONS "*H100*;ceiling.triad;;N=1024;TB/s;2,9005\r",
      "\tdevice\tbenchmark\tvariant\tsize\tunit\tmin\n\t*H100*\u00a0\tceiling.triad\t\t1024\tMB/"
      "s\t2\u202f900\u202f500\t\t\n",
      SEMICOLONS "# pilot\n*H100*;ceiling.triad;;1024;B/s;2,9005E+12\n" SEMICOLONS
                 "*H100*;ceiling.triad;;2^10;GB/s;2'900.50\n",
  };
  for (int f = 0; f < NM_LENGTH(files); f++)
    assert_string_equal(read_back(files[f]), "*H100*|ceiling.triad||n=1024|2900.5|inf\n");
  assert_string_equal(read_back(HEADER "*,ceiling.fma.f64,a,,TFLOPS,1.125,40,\n"), "*|ceiling.fma.f64|a||1125|40000\n");
}

static void mistakes_get_file_line_and_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "limits.csv:1: there is no header"},
      {HEADER, "there is no limit"},
      {"title\ndevice,benchmark,variant,size,units,min\n", ":2: the header has no column 'unit'"},
      {"device,benchmark,variant,size,unit,min,Min\n", "two columns are called 'min'"},
      {SEMICOLONS "\n*;ceiling.triad;;;GB/s;2,900\n", ":3: '2,900' is ambiguous"},
      {SEMICOLONS "*;ceiling.triad;;;GB/s;2.900\n", ":2: '2.900' is ambiguous"},
      {SEMICOLONS "*;ceiling.triad;;;GB/s;2.90.0\n", "not a positive number"},
      {SEMICOLONS "*;ceiling.triad;;;GB/s;-5\n", "not a positive number"},
      {SEMICOLONS "*;ceiling.triad;;;GB/s;nan\n", "not a positive number"},
      {SEMICOLONS "*;ceiling.triad;;;GB/s;#REF!\n", "not a positive number"},
      {SEMICOLONS "*;ceiling.triad;;;TB/s;1e308\n", "too large or too small"},
      {SEMICOLONS "*;ceiling.triad;;;B/s;1e-320\n", "too large or too small"},
      {SEMICOLONS "a;ceiling.triad;b;;GB/s;5\nA;ceiling.triad;B;;GB/s;6\n", ":3: it conflicts with limits.csv:2"},
      {SEMICOLONS "*;ceiling.triad;;;GB/s;\n", "no min"},
      {SEMICOLONS "Total;;;;;5\n", ":2: the row names no benchmark"},
      {SEMICOLONS ";ceiling.triad;;;GB/s;5\n", "no device"},
      {SEMICOLONS "*;ceiling.traid;;;GB/s;5\n", ":2: unknown benchmark 'ceiling.traid'; did you mean 'ceiling.triad'"},
      {SEMICOLONS "*;ceiling.triad;;;TFLOP/s;5\n", ":2: ceiling.triad is measured in GB/s"},
      {SEMICOLONS "*;ceiling.triad;;;Gb/s;5\n", "may mean bits"},
      {SEMICOLONS "*;ceiling.triad;;m=4;GB/s;5\n", "does not give the extents"},
      {SEMICOLONS "*;ceiling.triad;;;GB/s;5\n*;ceiling.triad;*;;GB/s;6\n", ":3: it conflicts with limits.csv:2"},
      {HEADER "*,ceiling.triad,,,GB/s,2900,5,\n", "the min, 2900, is above the max, 5"},
      {HEADER "*,ceiling.triad,,,GB/s,2,900,,note\n", "more cells than the header"},
      {HEADER "*,ceiling.triad,,,GB/s,5,,\"a\nb\"\n*,\"ceiling", ":4: a quotation mark is never closed"},
  };
  for (int c = 0; c < NM_LENGTH(cases); c++)
    assert_has(read_back(cases[c][0]), cases[c][1]);
}

static const char *with_limits(int count) {
  FILE *out = capture();
  fputs(HEADER, out);
  for (int n = 1; n <= count; n++)
    fprintf(out, "*,ceiling.triad,,%d,GB/s,5\n", n);
  return captured(out);
}

// One limit, with so many of a character before it.
static const char *padded(char character, int count) {
  char *padding = memset(nm_pool_allocate(&scratch, count + 1, 1), character, count);
  return nm_pool_format(&scratch, "%s" HEADER "%s*,ceiling.triad,,,GB/s,5\n", padding, character == ',' ? padding : "");
}

static void limits_are_as_stated(void **state) {
  (void)state;
  assert_has(read_back(with_limits(5000)), "|n=5000|5|");
  assert_has(read_back(with_limits(5001)), ":5002: there are more than 5000 limits");
  const int room = (4 << 20) - (int)strlen(padded(' ', 0));
  assert_has(read_back(padded(' ', room)), "|5|");
  assert_has(read_back(padded(' ', room + 1)), "larger than 4 MiB");
  assert_has(read_back(padded('\n', 99)), "|5|");
  assert_has(read_back(padded('\n', 100)), "in the first 100 lines");
  assert_has(read_back(padded(',', 248)), "|5|");
  assert_has(read_back(padded(',', 249)), "more than 256 columns");
  assert_has(read_back(nm_pool_format(&scratch, HEADER "*,ceiling.triad,,,GB/s,%02000d\n", 5)),
             "not a positive number");
}

int main(void) {
  nm_registry_load(0, &registry);
  const struct CMUnitTest tests[] = {in_folder(spreadsheets_give_the_same_limits),
                                     in_folder(mistakes_get_file_line_and_cause), in_folder(limits_are_as_stated)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
