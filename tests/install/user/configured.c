// The project has a digits.h of its own, so the tiler's declarations come through the library's header.
#include "digits.h"
#include "numerals.h"

#include <stdio.h>

int main(void) {
  own_type number;
  digits(1, &number);
  printf("%d\n", number);
}
