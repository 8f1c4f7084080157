// SHA-256 against the examples of FIPS 180-2.
#include "tests/testing.h"

#include "driver/support/sha256.h"

#include <string.h>

static nm_checksum of_repeated(const char *text, int times) {
  nm_sha256 hash = nm_sha256_start();
  for (int i = 0; i < times; i++)
    nm_sha256_add(&hash, text, strlen(text));
  return nm_sha256_finish(hash);
}

static void the_standards_examples_agree(void **state) {
  (void)state;
  assert_string_equal(of_repeated("abc", 1).text, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  assert_string_equal(of_repeated("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq", 1).text,
                      "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  assert_string_equal(of_repeated("aaaaaaaaaa", 100000).text,
                      "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_standards_examples_agree)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
