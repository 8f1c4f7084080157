#include "tests/reports/fixtures.h"

#include "driver/reports/verdict.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const fake_row rows[] = {
    {.seconds = 2, .spread = 0.1}, {.variant = "tuned", .gpu = "a"}, {.variant = "odd", .status = "wrong"}};

static const char *whole(void) {
  return record_text((fake_run){0}, rows, NM_LENGTH(rows));
}

static const char *replaced(const char *text, const char *from, const char *to) {
  const char *at = strstr(text, from);
  assert_non_null(at);
  return nm_pool_format(&scratch, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
}

static const nm_record *record_of(const char *text) {
  write_file("r.jsonl", text);
  return load("r.jsonl")->records;
}

static const char *refusal_of(const char *path) {
  nm_record_set set;
  nm_error error;
  assert_int_equal(nm_records_read(&path, 1, &set, &error), -1);
  nm_records_free(&set);
  return nm_pool_format(&scratch, "%s", error.text);
}

static void reads_every_part(void **state) {
  (void)state;
  const nm_record *record = record_of(whole());
  assert_null(record->defect);
  assert_int_equal(record->row_count, 3);
  assert_near(record->rows[0].time.median, 2);
  assert_near(record->rows[0].time.high, 2.2);
  assert_int_equal(record->rows[1].launch.block[0], 128);
  assert_true(isnan(record->rows[2].time.median));
  assert_string_equal(nm_record_lookup(record, "cpu.caches.0.bytes"), "1048576");
  assert_string_equal(nm_record_lookup(record, "command"), "nestmark run");
  assert_string_equal(nm_record_device_path(record, "a", &scratch), "gpus.0");
}

static void accepts_a_file_as_an_editor_saves_it(void **state) {
  (void)state;
  const char *text = whole();
  FILE *out = capture();
  fputs("\xef\xbb\xbf\r\n", out);
  for (; text[1]; text++)
    fputs(*text == '\n' ? "\r\n \r\n" : (char[]){*text, 0}, out);
  const nm_record *record = record_of(captured(out));
  assert_null(record->defect);
  assert_int_equal(record->row_count, 3);
}

static void ignores_members_and_lines_that_it_does_not_know(void **state) {
  (void)state;
  assert_null(record_of(replaced(whole(), "{\"type\":\"row\"", "{\"type\":\"note\"}\n{\"watts\":[1],\"type\":\"row\""))
                  ->defect);
}

static void a_cut_anywhere_keeps_the_whole_rows_and_never_passes(void **state) {
  (void)state;
  const char *text = record_text((fake_run){0}, rows, 2);
  for (int length = 1, lines = 0; text[length + 1]; length++) {
    lines += text[length] == '\n';
    write_file("r.jsonl", nm_pool_format(&scratch, "%.*s", length, text));
    nm_record_set set;
    nm_error error;
    const char *path = "r.jsonl";
    assert_int_equal(nm_records_read(&path, 1, &set, &error), lines ? 0 : -1);
    const bool ends_a_line = text[length] == '\n' || text[length - 1] == '\n';
    assert_has(lines ? set.records->defect : error.text,
               nm_pool_format(&scratch, "r.jsonl:%d: ", lines + !ends_a_line));
    if (lines) {
      assert_int_equal(set.records->row_count, lines - 1);
      assert_int_equal(nm_judge_records(&scratch, &set).code, NM_EXIT_INCOMPLETE);
    }
    nm_records_free(&set);
  }
}

static void names_the_line_and_cause_of_damage(void **state) {
  (void)state;
  static const struct {
    const char *from, *to, *defect;
    int rows;
  } cases[] = {{"\"samples_s\":[2", "\"samples_s\":[-2", "r.jsonl:2: \"samples_s\" must be a number", 2},
               {"\"wrong\"", "\"pass\"", "r.jsonl:4: \"samples_s\" must be filled", 2},
               {"\"wrong\"", "\"wrnog\"", "did you mean 'wrong'", 2},
               {"\"variant\":\"tuned\"", "\"variant\":7", "r.jsonl:3: \"variant\" must be a string", 2},
               {"\"variant\":\"tuned\"", "variant", "r.jsonl:3: the line is damaged", 2},
               {"\"rows\":3", "\"rows\":4", "r.jsonl:5: the run wrote 4 rows, but the file has 3", 3},
               {"\"planned_rows\":3", "\"planned_rows\":9", "after 3 of its 9 rows", 3}};
  for (int i = 0; i < NM_LENGTH(cases); i++) {
    const nm_record *record = record_of(replaced(whole(), cases[i].from, cases[i].to));
    assert_has(record->defect, cases[i].defect);
    assert_int_equal(record->row_count, cases[i].rows);
  }
  assert_has(record_of(nm_pool_format(&scratch, "%s%s", whole(), whole()))->defect,
             "r.jsonl:6: a file holds one record");
}

static const nm_record *record_with_note_of(int bytes) {
  return record_of(replaced(whole(), "{\"type\":\"row\"",
                            nm_pool_format(&scratch, "{\"type\":\"note\"}%*s\n{\"type\":\"row\"", bytes, "")));
}

static void reading_stops_at_a_line_far_longer_than_any_real_one(void **state) {
  (void)state;
  assert_null(record_with_note_of(1000000)->defect);
  assert_has(record_with_note_of(1 << 20)->defect, "r.jsonl:2: the line is not UTF-8 text, or is longer than 1 MiB");
}

static void refuses_what_is_no_record(void **state) {
  (void)state;
  const char *const cases[][2] = {
      {"", "r.jsonl:1: the file is empty"},
      {"host,rate\n", "r.jsonl:1: not a nestmark record"},
      {"\n{\"a\":1}\n", "r.jsonl:2: not a nestmark record"},
      {replaced(whole(), "\"format\":1", "\"format\":2"), "r.jsonl:1: the record has format 2"}};
  for (int i = 0; i < NM_LENGTH(cases); i++) {
    write_file("r.jsonl", cases[i][0]);
    assert_has(refusal_of("r.jsonl"), cases[i][1]);
  }
  assert_has(refusal_of("absent"), "cannot read absent: No such file");
  assert_has(refusal_of("/dev/zero"), "not UTF-8 text");
  write_file("notes/a.txt", "");
  assert_has(refusal_of("notes"), "there is no record");
}

static void a_folder_gives_each_record_once_and_names_the_bad_file(void **state) {
  (void)state;
  for (int i = 0; i < 40; i++)
    write_record(nm_pool_format(&scratch, "all/%d/r.jsonl", i),
                 (fake_run){.host = nm_pool_format(&scratch, "n%02d", 39 - i)}, rows, 2);
  const char *text = read_file("all/3/r.jsonl");
  write_file("all/copy.JSONL", text);
  write_file("all/0-early-copy.jsonl", nm_pool_format(&scratch, "%.*s", (int)strlen(text) - 100, text));
  write_file("all/._copy.jsonl", "not a record");
  assert_int_equal(symlink(".", "all/loop"), 0);
  assert_int_equal(nm_judge_records(&scratch, load("all")).code, NM_EXIT_PASSED);
  write_file("all/empty.jsonl", "");
  const nm_record_set *set = load("all");
  assert_int_equal(set->count, 40);
  for (int i = 0; i < set->count; i++)
    assert_string_equal(set->records[i].host, nm_pool_format(&scratch, "n%02d", i));
  const nm_verdict verdict = nm_judge_records(&scratch, set);
  assert_int_equal(verdict.code, NM_EXIT_USAGE);
  assert_has(verdict.findings[0], "all/empty.jsonl:1: ");
}

static void control_characters_never_reach_a_report(void **state) {
  (void)state;
  assert_string_equal(record_of(record_text((fake_run){.host = "a\n\033[2J\té"}, rows, 1))->host, "a??[2J?é");
}

static void refuses_more_devices_than_a_node_can_have(void **state) {
  (void)state;
  fake_row many[257];
  for (int i = 0; i < NM_LENGTH(many); i++)
    many[i] = (fake_row){.gpu = nm_pool_format(&scratch, "g%d", i)};
  assert_null(record_of(record_text((fake_run){0}, many, 256))->defect);
  write_record("r.jsonl", (fake_run){0}, many, 257);
  assert_has(refusal_of("r.jsonl"), "r.jsonl: the record has over 256 devices");
}

static void refuses_more_variants_than_any_suite_has(void **state) {
  (void)state;
  enum { MOST = 8192 };
  fake_row *many = nm_pool_allocate(&scratch, MOST + 1, sizeof *many);
  for (int i = 0; i <= MOST; i++)
    many[i] = (fake_row){.variant = nm_pool_format(&scratch, "v%d", i), .status = "skipped"};
  assert_null(record_of(record_text((fake_run){0}, many, MOST))->defect);
  write_record("r.jsonl", (fake_run){0}, many, MOST + 1);
  assert_has(refusal_of("r.jsonl"), "over 8192 variants");
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(reads_every_part),
                                     in_folder(accepts_a_file_as_an_editor_saves_it),
                                     in_folder(ignores_members_and_lines_that_it_does_not_know),
                                     in_folder(a_cut_anywhere_keeps_the_whole_rows_and_never_passes),
                                     in_folder(names_the_line_and_cause_of_damage),
                                     in_folder(reading_stops_at_a_line_far_longer_than_any_real_one),
                                     in_folder(refuses_what_is_no_record),
                                     in_folder(a_folder_gives_each_record_once_and_names_the_bad_file),
                                     in_folder(control_characters_never_reach_a_report),
                                     in_folder(refuses_more_devices_than_a_node_can_have),
                                     in_folder(refuses_more_variants_than_any_suite_has)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
