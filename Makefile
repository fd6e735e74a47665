# make run PHOTOS=dir   learn from a folder of photos (or else from scikit-image's samples), and serve the app on PORT
# make test             run the tests
# make soak             run the long tests: 100 kills, and five minutes of serving beside a learner
# make check            run ruff, mypy and the import rules
# make neo4j            start a Neo4j server on loopback (needs Java 17 and Maven)

PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
BIN := $(VENV)/bin

.PHONY: run test soak check neo4j

# The shell reads PHOTOS from the environment, so that any folder name stays one word.
unexport PHOTOS
run: export NEIL_PHOTOS := $(value PHOTOS)
run: $(VENV)/installed-samples
	@case "$$NEIL_PHOTOS" in \
	    "") $(BIN)/python tools/copy_samples.py build/samples && $(BIN)/neil learn build/samples --kb build/samples-kb ;; \
	    "~/"*) $(BIN)/neil learn -- "$$HOME/$${NEIL_PHOTOS#??}" ;; \
	    *) $(BIN)/neil learn -- "$$NEIL_PHOTOS" ;; \
	esac
	@$(BIN)/neil serve --port $(PORT) $(if $(value PHOTOS),,--kb build/samples-kb)

test: $(VENV)/installed-dev
	$(BIN)/pytest

soak: $(VENV)/installed-dev
	NEIL_KILLS=100 NEIL_SOAK_SECONDS=300 $(BIN)/pytest -s tests/system/test_kills.py tests/system/test_soak.py

# mypy cannot follow the usual editable install to these folders, so it gets a tree of links to them.
check: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/neil
	ln -s "$(CURDIR)"/app/* $(foreach folder,api graph learner ontology seeds,"$(CURDIR)/$(folder)") build/typed/neil
	MYPYPATH=build/typed $(BIN)/mypy
	PYTHONPATH=build/typed $(BIN)/lint-imports --no-cache

neo4j:
	tools/neo4j/serve .neo4j

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
