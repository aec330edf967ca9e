// Prints the sum of the first ten numbers, each to the power KEY.

#ifndef NUMBER
#define NUMBER long  // For double, the link needs libgcc, which the toolchain's retry rule adds.
#endif

static void print(long number) {
  char text[24];
  char* first = text + sizeof text;
  *--first = '\n';
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  register long file __asm__("a0") = 1;
  register char* bytes __asm__("a1") = first;
  register long size __asm__("a2") = text + sizeof text - first;
  register long write_call __asm__("a7") = 64;
  __asm__ volatile("ecall" : "+r"(file) : "r"(bytes), "r"(size), "r"(write_call) : "memory");
}

void ENTRY(void) {
  NUMBER sum = 0;
  for (volatile long n = 1; n <= 10; ++n) {
    NUMBER power = 1;
    for (int i = 0; i < KEY; ++i) power *= n;
    sum += power;
  }
  print((long)sum);
}

__attribute__((used, section("variants"))) static void (*const variant)(void) = ENTRY;
