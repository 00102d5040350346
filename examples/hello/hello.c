#include <stdio.h>
#include <unistd.h>

int main(void) {
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  printf("Hello from uid %d in sandbox %s\n", (int)getuid(), host);
  return 0;
}
