# Short names for the common commands. `make` lists them.
.PHONY: help tools build test fmt lint bench install deb tarball image ci

help:
	@sed -n 's/^\([a-z]*\): ## /\1\t/p' Makefile

tools: ## Install what the tests and the linters need, on Debian or Ubuntu
	.ci/run install_tools

build: ## Build target/debug/samovar
	cargo build --workspace

test: ## Run all tests, or those with a word in their name: make test ONLY=messaging
	PATH="$$(.ci/run print_path)" cargo test --workspace $(ONLY)

fmt: ## Format the Rust code
	cargo fmt --all

lint: ## Run every linter
	.ci/run lint check_dependencies lint_enclave_code set_up_and_lint_boards

bench: ## Run the headline benchmarks
	cargo run --release -- bench

install: ## Put samovar into cargo's bin folder
	cargo install --locked --path crates/cli

deb: ## Build the Debian package, in target/debian
	packaging/deb.sh

tarball: ## Build the tarball, in target/tarball
	packaging/tarball.sh

image: ## Build the container image
	docker build --tag samovar .

ci: ## Everything that a change must pass
	.ci/run
