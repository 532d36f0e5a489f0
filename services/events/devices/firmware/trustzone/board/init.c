// What a distribution's start-up would do.

#include "init.h"

#include <fcntl.h>
#include <linux/module.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

void give_up(const char *what) {
    perror(what);
    reboot(RB_POWER_OFF);
    _exit(1);
}

static void insert_module(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    require(file >= 0 && syscall(SYS_finit_module, file, "", MODULE_INIT_COMPRESSED_FILE) == 0,
            path);
    close(file);
}

// The port appears, and is connected, a moment after its driver has started.
static int open_line(void) {
    struct pollfd line = {.fd = -1, .events = POLLOUT};
    for (int tries = 0; tries < 3000 && line.revents != POLLOUT; tries++) {
        usleep(tries > 0 ? 10000 : 0);
        line.fd = line.fd < 0 ? open("/dev/vport0p1", O_RDWR | O_CLOEXEC) : line.fd;
        poll(&line, 1, 0);
    }
    require(line.revents == POLLOUT, "the line");
    return line.fd;
}

// The machine goes with its node, even if that is killed while a module has the manager.
static void watch(int line) {
    for (;;) {
        sleep(1);
        require(poll(&(struct pollfd){.fd = line}, 1, 0) <= 0, "the node");
    }
}

int init_system(void) {
    require(mount("dev", "/dev", "devtmpfs", 0, NULL) == 0, "/dev");
    insert_module("/tee.ko.xz");
    insert_module("/optee.ko.xz");
    if (fork() == 0) {
        execl("/tee-supplicant", "tee-supplicant", NULL);
        give_up("tee-supplicant");
    }
    const int line = open_line();
    if (fork() == 0) {
        watch(line);
    }
    return line;
}
