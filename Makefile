# A thin door to the CMake presets. PRESET=strict turns warnings into errors; asan and tsan add sanitizers.
PRESET ?= default
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BUILD = cmake --build --preset $(PRESET) --parallel $(JOBS)

.PHONY: program run demo install package test test-installed clients browser fuzz lint format reference bench soak configure clean

program: configure
	$(BUILD) --target waybill

run: program
	exec build/waybill run etc/factory.xml

demo: program
	exec etc/demo/run

install: program
	cmake --install build --prefix "$(PREFIX)"

package: program
	@cmake/install-packages package
	cpack --config build/CPackConfig.cmake -B build

test-installed: package
	@cmake/install-packages sandbox
	tests/package/run $(PRESET)

test: configure
	$(BUILD)
	ctest --preset $(PRESET)

clients: program
	@cmake/install-packages clients node
	tests/clients/run $(ARGS)

browser: program
	@cmake/install-packages browser node
	cd tests/browser && npm ci --no-audit --no-fund && node --test --test-concurrency=1 $(ARGS)

fuzz: override PRESET = fuzz
fuzz:
	@cmake/install-packages build fuzz
	cmake --preset $(PRESET) --log-level=WARNING
	$(BUILD)
	tests/fuzz/run $(ARGS)

lint: PRESET = strict
lint: configure
	@cmake/install-packages lint node
	npm ci --no-audit --no-fund
	.ci/lint-scripts
	$(BUILD)
	.ci/lint

format:
	@cmake/install-packages lint
	git ls-files -z --cached --others --exclude-standard '*.cpp' '*.h' | xargs -0 clang-format -i

reference: program
	build/waybill describe --markdown >docs/reference.md
	build/waybill describe --schema >docs/waybill.xsd

bench: program
	@tests/bench/install-peers
	$(BUILD) --target waybill-bench
	build/tests/bench/waybill-bench $(ARGS)

soak: configure
	$(BUILD) --target waybill-soak
	build/tests/power/soak/waybill-soak $(ARGS)

configure:
	@cmake/install-packages build
	cmake --preset $(PRESET) --log-level=WARNING

clean:
	rm -rf build build-*
