// nestmark-tile
#include "tiler/tiler.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum { EXIT_BAD_INPUT = 2, EXIT_INCOMPLETE = 3 };

static const char usage[] =
    "usage: nestmark-tile FILE.c --target openmp|cuda [-o OUT] [OPTION...]\n"
    "Tiles the loops between #pragma scop and #pragma endscop, and writes a drop-in for their function.\n"
    "\n"
    "  -I FOLDER, -D NAME[=VALUE], -U NAME\n"
    "                                 as for the compiler, whose preprocessor reads the file: $CC, or else cc\n"
    "  --emit program                 write the whole file, with each scop replaced; for CUDA, OUT_kernels.cu too\n"
    "  --schedule plain|tiled|tuned   the default is tuned, which falls back to tiled\n"
    "  --tile 32,32                   tile sizes, outermost first; the last one repeats\n"
    "  --grid 256,256                 blocks to request, outermost first\n"
    "  --explain                      say what was found and done (on standard error if the code is on standard "
    "output)\n"
    "  --full-grid                    launch the whole request, not the effective grid\n"
    "  --all-barriers                 put a barrier after every access to shared memory\n"
    "  --prefix NAME                  write NAME_run and NAME_scratch_bytes, with no drop-in wrapper\n"
    "  --emit header|variants|descriptor|reference\n"
    "                                 write the declarations, or a part of a benchmark; the last two need no --target\n"
    "  --variant FILE                 with --emit reference: call the function as FILE.c or FILE.cu defines it\n"
    "  --depfile FILE                 write a rule for make that names the headers which OUT depends on\n"
    "  --time-limit SECONDS           processor time after which a nest is refused\n"
    "  --cflags                       print the flags that compile the output\n"
    "  --help, --version\n";

typedef struct request {
  nt_options options;
  const char *input, *output, *depfile;
  const char *kernels; // the second output of a program for CUDA
  char **flags;        // for the preprocessor
  int flag_count;
  int seconds;
  bool has_target, explain;
} request;

static _Noreturn __attribute__((format(printf, 2, 3))) void quit(int code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("nestmark-tile: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(code);
}

static _Noreturn void finish(void) {
  if (fflush(stdout) != 0 || ferror(stdout))
    quit(EXIT_INCOMPLETE, "cannot write to standard output: %s", strerror(errno));
  exit(EXIT_SUCCESS);
}

// From the working folder to another; both are absolute.
static const char *relative_path(nt_job *job, const char *folder) {
  const char *from = nt_format(job, "%s/", nt_keep_text(job, getcwd(NULL, 0))), *path = "";
  size_t common = 0;
  for (size_t i = 0; from[i] && from[i] == folder[i]; i++)
    common = from[i] == '/' ? i + 1 : common;
  for (const char *c = from + common; *c; c++)
    path = *c == '/' ? nt_format(job, "%s../", path) : path;
  return nt_format(job, "%s%s", path, folder + common);
}

// The headers are found from the program's own place: beside it in a build tree, and at a fixed path once installed.
// A shell splits $(...) at blanks, so a path that has one is given from the working folder, if that avoids them.
static const char *header_folder(nt_job *job) {
  static const char *const places[] = {"include", NT_HEADERS_FROM_PROGRAM};
  const char *program = dirname(nt_format(job, "%s", nt_keep_text(job, realpath("/proc/self/exe", NULL))));
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    const char *folder = nt_keep_text(job, realpath(nt_format(job, "%s/%s", program, places[i]), NULL));
    if (*folder && access(nt_format(job, "%s/nestmark/tile.h", folder), R_OK) == 0)
      return strpbrk(folder, " \t") && !strpbrk(relative_path(job, folder), " \t") ? relative_path(job, folder)
                                                                                   : folder;
  }
  quit(EXIT_INCOMPLETE, "its headers are not in %s/%s/nestmark", program, NT_HEADERS_FROM_PROGRAM);
}

// What is special to a shell gets a backslash, as from pkg-config.
static _Noreturn void print_cflags(nt_job *job) {
  const char *const flags[] = {nt_format(job, "-I%s", header_folder(job))};
  const size_t count = sizeof flags / sizeof *flags;
  for (size_t i = 0; i < count; i++) {
    for (const char *c = flags[i]; *c; c++)
      printf("%s%c", strchr(" \t\\'\"`$&|;<>()", *c) ? "\\" : "", *c);
    putchar(i + 1 < count ? ' ' : '\n');
  }
  finish();
}

static int choose(const char *option, const char *value, const char *const *names, const char *listed) {
  for (int i = 0; names[i]; i++)
    if (strcasecmp(value, names[i]) == 0)
      return i;
  quit(EXIT_BAD_INPUT, "--%s takes %s, not '%s'", option, listed, value);
}

static nt_extents parse_extents(const char *option, const char *text, long most) {
  nt_extents extents = {0};
  for (const char *at = text;; at++) {
    char *end;
    const long value = strtol(at, &end, 10);
    if (value < 1 || value > most || (*end && *end != ',') || extents.count == NT_MAX_EXTENTS)
      quit(EXIT_BAD_INPUT, "--%s takes up to %d numbers from 1 to %ld, separated by commas, not '%s'", option,
           NT_MAX_EXTENTS, most, text);
    extents.at[extents.count++] = (int)value;
    if (!*(at = end))
      return extents;
  }
}

static int parse_seconds(const char *text) {
  char *end;
  const long seconds = strtol(text, &end, 10);
  if (seconds < 1 || seconds > INT32_MAX || *end)
    quit(EXIT_BAD_INPUT, "--time-limit takes a whole number of seconds from 1 on, not '%s'", text);
  return (int)seconds;
}

static const char *identifier(const char *text) {
  static const char characters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (!*text || strspn(text, characters) < strlen(text) || (*text >= '0' && *text <= '9'))
    quit(EXIT_BAD_INPUT, "--prefix takes a C identifier, not '%s'", text);
  return text;
}

static void apply(nt_job *job, request *r, int option, const char *word) {
  nt_options *options = &r->options;
  switch (option) {
  case 't':
    options->target = choose("target", optarg, (const char *[]){"openmp", "cuda", NULL}, "openmp or cuda");
    r->has_target = true;
    break;
  case 's':
    options->schedule =
        choose("schedule", optarg, (const char *[]){"tuned", "tiled", "plain", NULL}, "plain, tiled or tuned");
    break;
  case 'T':
    options->tile = parse_extents("tile", optarg, NT_MAX_TILE);
    break;
  case 'g':
    options->grid = parse_extents("grid", optarg, NT_MAX_GRID);
    break;
  case 'L':
    r->seconds = parse_seconds(optarg);
    break;
  case 'p':
    options->prefix = identifier(optarg);
    break;
  case 'V':
    options->variant = optarg;
    break;
  case 'o':
    r->output = optarg;
    break;
  case 'M':
    r->depfile = optarg;
    break;
  case 'I':
  case 'D':
  case 'U':
    if (!*optarg || strpbrk(optarg, "\r\n"))
      quit(EXIT_BAD_INPUT, "-%c takes one line of text", option);
    r->flags[r->flag_count++] = nt_format(job, "-%c%s", option, optarg);
    break;
  case 'e':
    r->explain = true;
    break;
  case 'F':
    options->full_grid = true;
    break;
  case 'B':
    options->all_barriers = true;
    break;
  case 'E':
    options->product =
        NT_HEADER + choose("emit", optarg,
                           (const char *[]){"header", "program", "variants", "descriptor", "reference", NULL},
                           "header, program, variants, descriptor or reference");
    break;
  case 'c':
    print_cflags(job);
  case 'h':
  case 'v':
    fputs(option == 'h' ? usage : "nestmark-tile " NT_VERSION "\n", stdout);
    finish();
  default:
    quit(EXIT_BAD_INPUT, option == ':' ? "'%s' needs a value" : "unknown option '%s'; see --help", word);
  }
}

static const char *name_kernels(nt_job *job, const char *output) {
  const char *extension = output ? strrchr(output, '.') : NULL;
  if (!extension || strcmp(extension, ".c") != 0)
    quit(EXIT_BAD_INPUT, "a program for CUDA is two files, since C is not C++: give -o OUT.c, and then run "
                         "nvcc OUT.c OUT_kernels.cu");
  return nt_format(job, "%.*s_kernels.cu", (int)(extension - output), output);
}

static void keep_input(const char *input, const char *output) {
  struct stat in, out;
  if (output && stat(input, &in) == 0 && stat(output, &out) == 0 && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
    quit(EXIT_BAD_INPUT, "the output would overwrite the input, %s", input);
}

static request parse_arguments(nt_job *job, int count, char **words) {
  static const struct option known[] = {
      {"target", required_argument, NULL, 't'},  {"schedule", required_argument, NULL, 's'},
      {"tile", required_argument, NULL, 'T'},    {"grid", required_argument, NULL, 'g'},
      {"prefix", required_argument, NULL, 'p'},  {"time-limit", required_argument, NULL, 'L'},
      {"explain", no_argument, NULL, 'e'},       {"full-grid", no_argument, NULL, 'F'},
      {"all-barriers", no_argument, NULL, 'B'},  {"emit", required_argument, NULL, 'E'},
      {"cflags", no_argument, NULL, 'c'},        {"help", no_argument, NULL, 'h'},
      {"version", no_argument, NULL, 'v'},       {"variant", required_argument, NULL, 'V'},
      {"depfile", required_argument, NULL, 'M'}, {0}};
  request r = {.flags = nt_allocate(job, count * sizeof(char *))};
  r.options.preprocessor = (const char *const *)r.flags;
  for (int option; (option = getopt_long(count, words, ":o:hI:D:U:", known, NULL)) != -1;)
    apply(job, &r, option, words[optind - 1]);
  if (optind != count - 1)
    quit(EXIT_BAD_INPUT, "give one input file; see --help");
  if (!r.has_target && r.options.product < NT_DESCRIPTOR)
    quit(EXIT_BAD_INPUT, "give --target openmp or --target cuda");
  if (r.options.variant && r.options.product != NT_REFERENCE)
    quit(EXIT_BAD_INPUT, "--variant goes with --emit reference");
  if (!r.seconds)
    r.seconds = r.options.product == NT_VARIANTS ? NT_MAX_VARIANTS_SECONDS : NT_MAX_SECONDS;
  r.input = words[optind];
  if (r.depfile && !r.output)
    quit(EXIT_BAD_INPUT, "--depfile needs -o");
  if (r.options.product == NT_PROGRAM && r.options.target == NT_CUDA)
    r.kernels = name_kernels(job, r.output);
  keep_input(r.input, r.output);
  keep_input(r.input, r.kernels);
  keep_input(r.input, r.depfile);
  return r;
}

// One byte beyond the limit is enough to refuse the file.
static nt_source read_source(nt_job *job, const char *path) {
  char *text = nt_allocate(job, NT_MAX_FILE_BYTES + 1);
  FILE *file = fopen(path, "rb");
  const size_t length = file ? fread(text, 1, NT_MAX_FILE_BYTES + 1, file) : 0;
  if (!file || ferror(file))
    quit(EXIT_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
  fclose(file);
  return (nt_source){text, length, nt_keep_text(job, realpath(path, NULL))};
}

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  if (file && fputs(text, file) >= 0 && fclose(file) == 0)
    return;
  const int cause = errno;
  struct stat status;
  if (file && lstat(path, &status) == 0 && S_ISREG(status.st_mode))
    unlink(path); // make would take half a file for a whole one
  quit(EXIT_INCOMPLETE, "cannot write %s: %s", path, strerror(cause));
}

static const char *rule_for_make(nt_job *job, const char *output, nt_texts headers) {
  nt_writer rule;
  nt_writer_open(&rule);
  for (int i = -1; i < headers.count; i++) {
    for (const char *c = i < 0 ? output : headers.at[i]; *c; c++)
      fprintf(rule.stream, "%s%c", *c == '$' ? "$" : strchr(" \t#", *c) ? "\\" : "", *c);
    fputs(i < 0 ? ": " : " ", rule.stream);
  }
  fputc('\n', rule.stream);
  return nt_writer_close(job, &rule);
}

static const char *out_of_time; // the message, made before it is needed

static void give_up(int signal_number) {
  (void)signal_number;
  _exit(write(STDERR_FILENO, out_of_time, strlen(out_of_time)) < 0 ? EXIT_INCOMPLETE : EXIT_BAD_INPUT);
}

// isl counts its operations, but one on huge coefficients can take any time. Processor time is limited, so that a busy
// machine refuses no more than an idle one; 0 lifts the limit.
static void limit_time(nt_job *job, int seconds) {
  out_of_time =
      nt_format(job, "%s:1:1: the loop nest is too intricate: it needs more than the limit of %d s; see --time-limit\n",
                job->subject.file, seconds);
  signal(SIGPROF, give_up);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

// Both the job and GMP abort when an allocation fails. Any other abort goes on.
static void explain_abort(int signal_number) {
  static const char message[] = "nestmark-tile: out of memory\n";
  (void)signal_number;
  // NOLINTNEXTLINE(bugprone-signal-handler): POSIX lets a handler read errno
  if (errno == ENOMEM && write(STDERR_FILENO, message, sizeof message - 1) > 0)
    _exit(EXIT_INCOMPLETE);
}

int main(int count, char **words) {
  // A closed pipe or a file-size limit is a failed write, reported like any other.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGABRT, explain_abort);
  nt_job job;
  nt_output output;
  nt_job_begin(&job, "");
  const request r = parse_arguments(&job, count, words);
  job.subject.file = r.input;
  limit_time(&job, r.seconds);
  if (nt_compile(&job, read_source(&job, r.input), r.options, &output) != 0) {
    if (job.out_of_memory)
      quit(EXIT_INCOMPLETE, "out of memory");
    fprintf(stderr, "%s\n", job.error.text);
    nt_job_end(&job);
    return EXIT_BAD_INPUT;
  }
  limit_time(&job, 0);
  fputs(output.warnings, stderr);
  if (r.depfile)
    write_file(r.depfile, rule_for_make(&job, r.output, output.headers));
  if (r.kernels)
    write_file(r.kernels, output.kernels);
  if (r.output)
    write_file(r.output, output.code);
  else
    fputs(output.code, stdout);
  if (r.explain)
    fputs(output.explanation, r.output ? stdout : stderr);
  nt_job_end(&job);
  finish();
}
