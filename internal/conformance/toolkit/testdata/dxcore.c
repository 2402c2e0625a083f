// A stand-in for WSL's libdxcore.so, with one adapter whose driver is in the folder STORE.
#include <string.h>
#include <wchar.h>

struct adapters { unsigned count; unsigned (*list)[5]; };
struct query { unsigned adapter, type; void *data; unsigned size; };
struct registry {
	unsigned type, flags;
	wchar_t name[260];
	unsigned valueType, adapter, size, status;
	unsigned long long value;
};
enum { DRIVER_VERSION = 13 };

int D3DKMTEnumAdapters2(struct adapters *out) {
	out->count = 1;
	if (out->list) memset(out->list, 0, sizeof *out->list);
	return 0;
}

int D3DKMTQueryAdapterInfo(struct query *q) {
	static const wchar_t store[] = L"" STORE;
	struct registry *r = q->data;
	if (q->type == DRIVER_VERSION) *(unsigned *)q->data = 3000;
	else if (r->size == 0) r->size = sizeof store;
	else memcpy(&r->value, store, sizeof store);
	return 0;
}
