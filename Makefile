PYTHON ?= python3.15
BIN := .venv/bin

.PHONY: play test lint screenshots bench odds wheels

play: .venv/.game
	@$(BIN)/peace $(ARGS)

test: .venv/.tools
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: .venv/.tools
	$(BIN)/python -m tests.tools.screenshots

bench: .venv/.tools
	$(BIN)/python -m tests.tools.bench $(ARGS)

odds: .venv/.tools
	$(BIN)/python -m tests.tools.fit_odds

wheels: .venv/.game
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/python -m tests.tools.wheels

.venv/.created: .python-version
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/.game: pyproject.toml .venv/.created
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.tools: pyproject.toml .venv/.created
	$(BIN)/python -m pip install --quiet --editable '.[dev,fast]'
	@touch $@ .venv/.game
