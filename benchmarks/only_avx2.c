/* Preload this into a Linux x86-64 process, and all of its libraries see a processor with AVX2 and
   nothing later. The kernel turns each CPUID instruction into a fault, which is answered here.
   So the program must not take over SIGSEGV, as Python's faulthandler does. */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CPUID 0xA20F
/* What Haswell has in EBX of leaf 7: FSGSBASE, BMI1, AVX2, BMI2 and ERMS. */
#define HASWELL 0x329

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer(int number, siginfo_t *fault, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (fault->si_code != SI_KERNEL || *(unsigned short *)registers[REG_RIP] != CPUID) {
        signal(number, SIG_DFL);
        return;
    }
    unsigned leaf = registers[REG_RAX], part = registers[REG_RCX], a, b, c, d;
    allow_cpuid(1);
    __cpuid_count(leaf, part, a, b, c, d);
    allow_cpuid(0);
    if (leaf == 7) { /* AVX-512, VNNI and AMX are all announced here */
        b = part ? 0 : b & HASWELL;
        a = c = d = 0;
    }
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
    if (allow_cpuid(0)) {
        perror("This machine cannot trap CPUID");
        _exit(1);
    }
}
