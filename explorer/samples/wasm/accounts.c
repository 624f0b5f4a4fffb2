/* Opens and closes accounts on a small heap of its own. Two bugs are planted: a name
   gets no byte for its terminator, and a closed account is paid after its block is reused.
   Build:  clang --target=wasm32 -O1 -g -fdebug-compilation-dir=. -nostdlib -fno-builtin \
             -Wl,--no-entry -o accounts.wasm accounts.c
   Record: wasm.record("accounts.wasm", out="accounts.txt"), and then gzip -9n accounts.txt */
#define NOINLINE __attribute__((noinline))

struct account { int balance; char *name; };

static union slot { union slot *next; char bytes[16]; } slots[8], *spare;
static int used;

NOINLINE void *malloc(unsigned long size) {
  union slot *slot = spare;
  if (size > sizeof *slot) return 0;
  if (!slot) return used < 8 ? &slots[used++] : 0;
  spare = slot->next;
  return slot;
}

NOINLINE void free(void *block) {
  ((union slot *)block)->next = spare;
  spare = block;
}

NOINLINE struct account *open_account(const char *name, int length) {
  struct account *account = malloc(sizeof *account);
  account->balance = 100;
  account->name = malloc(length);
  for (int at = 0; at <= length; at++) account->name[at] = name[at]; /* one byte too many */
  return account;
}

NOINLINE void pay(struct account *account, int amount) { account->balance += amount; }

__attribute__((export_name("main"))) int run(void) {
  struct account *first = open_account("rent", 4);
  free(first);
  struct account *second = open_account("savings", 7);
  pay(first, 50); /* reaches the second account */
  return second->balance;
}
