# make, or: make MACHINE=my-machine
DEVMAP ?= devmap
KERNELS := kernels.cl
CHOICE := $(if $(MACHINE),--machine $(MACHINE)) $(if $(MODEL),--model $(MODEL))

# The library that was installed with the command.
LIBDIR := $(abspath $(dir $(realpath $(shell command -v $(DEVMAP))))../lib)

all: host by_header

host: host.c support.h
	$(CC) $(CFLAGS) -std=c99 host.c -o $@ -lOpenCL -lm -Wl,-rpath,$(LIBDIR) \
	  $$(PKG_CONFIG_PATH=$(LIBDIR)/pkgconfig pkg-config --cflags --libs devmap)

by_header: by_header.c support.h kernels.devmap.h
	$(CC) $(CFLAGS) -std=c99 by_header.c -o $@ -lOpenCL -lm

kernels.devmap.h: $(KERNELS:.cl=.json)
	$(DEVMAP) header $^ -o $@

# One run gives the annotated bitcode, the report and the list of included files.
%.bc %.json: %.cl choice.stamp $(wildcard $(MACHINE) $(MACHINE:%=%/*) $(MODEL:%=%/*)) $(shell command -v $(DEVMAP))
	$(DEVMAP) annotate $< -o $*.bc --report $*.json $(CHOICE) -- -MD -MP -MF $*.d -MT $*.json

# Changes when the choice of machine or model does.
choice.stamp: FORCE
	@echo '$(CHOICE)' | cmp -s - $@ || echo '$(CHOICE)' > $@

clean:
	rm -f host by_header kernels.devmap.h choice.stamp $(foreach suffix,bc json d,$(KERNELS:.cl=.$(suffix)))

.PHONY: all clean FORCE
-include $(KERNELS:.cl=.d)
