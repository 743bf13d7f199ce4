/* Just enough of libnvidia-ml.so.1 for the real binding. Each call reads the cards afresh from the file that
   FAKE_NVML names: a line for each, of UUID, name and five figures. A figure of -1 is unsupported. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, NO_DRIVER = 9, GPU_LOST = 15 };
typedef struct { char uuid[80], name[64]; long long use, used, total, heat, power; } Card;

/* A handle is the card's line number. */
static int load(size_t handle, Card *c) {
    FILE *file = fopen(getenv("FAKE_NVML"), "r");
    if (!file) return 0;
    while (handle && fscanf(file, " %79[^,],%63[^,],%lld,%lld,%lld,%lld,%lld", c->uuid, c->name, &c->use, &c->used,
                            &c->total, &c->heat, &c->power) == 7) handle--;
    fclose(file);
    return handle == 0;
}

#define CARD Card c; if (!load(handle, &c)) return GPU_LOST
#define NEED(supported) if (!(supported)) return NOT_SUPPORTED

int nvmlInitWithFlags(unsigned flags) { return load(0, NULL) ? OK : NO_DRIVER; }
const char *nvmlErrorString(int code) { return "fake error"; }
int nvmlDeviceGetCount_v2(unsigned *n) { Card c; for (*n = 0; load(*n + 1, &c);) ++*n; return OK; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t *handle) { *handle = index + 1; return OK; }
int nvmlDeviceGetHandleByUUID(const char *uuid, size_t *handle) {
    Card c;
    for (*handle = 1; load(*handle, &c); ++*handle) if (!strcmp(c.uuid, uuid)) return OK;
    return NOT_FOUND;
}
int nvmlDeviceGetUUID(size_t handle, char *out, unsigned n) { CARD; NEED(*c.uuid != '-'); strcpy(out, c.uuid); return OK; }
int nvmlDeviceGetName(size_t handle, char *out, unsigned n) { CARD; NEED(*c.name != '-'); strcpy(out, c.name); return OK; }
int nvmlDeviceGetUtilizationRates(size_t handle, unsigned *out) { CARD; NEED(c.use >= 0); *out = c.use; return OK; }
int nvmlDeviceGetTemperature(size_t handle, int sensor, unsigned *out) { CARD; NEED(c.heat >= 0); *out = c.heat; return OK; }
int nvmlDeviceGetPowerUsage(size_t handle, unsigned *out) { CARD; NEED(c.power >= 0); *out = c.power; return OK; }
int nvmlDeviceGetMemoryInfo(size_t handle, unsigned long long *out) {
    CARD; NEED(c.used >= 0);
    out[0] = c.total, out[1] = c.total - c.used, out[2] = c.used;
    return OK;
}
