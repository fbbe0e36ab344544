# Each job sets up its own virtual environment, and rebuilds it when the compiled sources change.
PYTHON ?= python3
COMPILED := pyproject.toml setup.py $(wildcard csrc/* fastpose/_kernels/*.pyx fastpose/_kernels/*.pxd)

.PHONY: demo test bench lint dist sanitize clean
.PRECIOUS: .venv-%/ready

demo: .venv-demo/ready
	.venv-demo/bin/fastpose demo

test: .venv-test/ready
	.venv-test/bin/python -m pytest -q $(ARGS)

# The peers get the BLAS kernels that suit this CPU, whatever the environment asks for.
bench: .venv-bench/ready
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
		.venv-bench/bin/python -m pytest -q bench --benchmark-quiet --benchmark-json .venv-bench/results.json $(ARGS)

lint: .venv-lint/ready
	.venv-lint/bin/ruff check .
	.venv-lint/bin/ruff format --check .
	.venv-lint/bin/mypy
	PATH=".venv-lint/bin:$$PATH" cython-lint fastpose/_kernels/*.pyx fastpose/_kernels/*.pxd
	.venv-lint/bin/python -m mypy.stubtest --mypy-config-file pyproject.toml \
		--allowlist .ci/stubtest-allowlist --ignore-disjoint-bases fastpose._kernels

# An sdist, and from it a manylinux wheel, in dist/.
dist:
	rm -rf dist build/dist
	$(PYTHON) -m venv .venv-dist
	.venv-dist/bin/pip install -q build auditwheel patchelf
	.venv-dist/bin/python -m build --outdir build/dist
	PATH="$(CURDIR)/.venv-dist/bin:$$PATH" auditwheel repair --strip -w dist build/dist/*.whl
	mv build/dist/*.tar.gz dist

sanitize: .venv-test/ready
	bash .ci/sanitize .venv-test $(ARGS)

clean:
	rm -rf .venv-* build dist *.egg-info fastpose/_kernels/*.so

# opencv-python needs libGL, which a server may lack: there its headless twin stands in.
.venv-%/ready: $(COMPILED)
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install -q -e '.[$*]'
	.venv-$*/bin/python -c 'import cv2' 2>/dev/null || \
		.venv-$*/bin/pip install -q --force-reinstall --no-deps opencv-python-headless
	touch $@
