/* Frames that are built by a loop, aligned as they run, or left by a call that never returns. */
void use(void *bytes);
_Noreturn void fail(int a, int b, int c, int d, int e, int f, int g, int h);

void huge(void) { char bytes[5000000]; use(bytes); }
void varying(int count) { char bytes[count]; use(bytes); }
void aligned(void) { _Alignas(64) char bytes[100]; use(bytes); }
void checked(int count) {
  if (count < 0) fail(1, 2, 3, 4, 5, 6, 7, 8);
  if (count > 9) fail(8, 7, 6, 5, 4, 3, 2, 1);
  use(&count);
}

struct pair { int first, second; } make(void);
void fetching(void) { struct pair one = make(), two = make(); use(&one); use(&two); }
