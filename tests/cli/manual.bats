#!/usr/bin/env bats
# The manual, the man pages and the completion keep up with the code.

load ../live/helpers

REFERENCE=$HETERO_ROOT/doc/reference.md
MODEL=$HETERO_ROOT/src/common/model

# Prints the names in the first column of a C file's table.
table_keys() {
	sed -n 's/^\t{ "\([a-z_]*\)", .*/\1/p' "$1" | grep .
}

commands() {
	shetero --help | awk '/^  [a-z]/ { print $1 }' | grep .
}

# Found otherwise than the completion finds them, so that each checks the other.
options() {
	shetero "$1" --help | grep -E '^ {1,6}(-., )?--' |
		sed 's/^[^-]*\(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/' | sort -u | grep .
}

# cell NAME COLUMN: of the reference's row for that name, without its markup.
cell() {
	awk -F ' *[|] *' -v name="$1" -v column="$2" '
		{ gsub(/[`[]|\]\([^)]*\)/, "") } $2 == name { print $(column + 1) }' "$REFERENCE"
}

# Prints a man page's source without its escapes.
man_text() {
	sed 's/\\-/-/g; s/\\f[BIP]//g' "$HETERO_ROOT/doc/man/$1"
}

# man_entry KEY: the paragraph of hetero(8) about it, on one line.
man_entry() {
	man_text hetero.8 | tr '\n' ' ' | sed 's/\.TP /\n/g' | grep -E "^\.B[IR]? (.*\" )?$1[ =]"
}

# has TEXT PART
has() {
	[[ $1 == *"$2"* ]] || { echo "\"$2\" is not in \"$1\""; return 1; }
}

# What the parser says that a setting's value must be.
expected_of() {
	shetero split --perf 1 --conf "$HETERO_ROOT/etc/slurm.conf" --param "$1=" 2>&1 |
		sed -n 's/.*: expected \([^;]*\).*/\1/p' | grep .
}

default_of() {
	sed -n "/ defaults = {/,/^}/s/^\t\.$1 = \(.*\),/\1/p" "$MODEL/settings.c"
}

# completions WORD...: what the completion offers for the last word.
completions() {
	# shellcheck source=contribs/completion/shetero
	. "$HETERO_ROOT/contribs/completion/shetero"
	COMP_WORDS=(shetero "$@") COMP_CWORD=$#
	_shetero
	printf '%s\n' "${COMPREPLY[@]}" | sort | xargs
}

anchors() {
	sed -n 's/^#\{1,\} //p' "$1" | tr 'A-Z ' 'a-z-' | tr -d -c 'a-z0-9_\n-'
}

@test "the reference and hetero(8) have exactly the settings that are parsed" {
	keys=$(table_keys "$MODEL/settings.c" | sed 's/^/hetero_/' | sort)
	equal "$(sed -n 's/^| .\(hetero_[a-z_]*\). |.*/\1/p' "$REFERENCE" | sort)" "$keys"
	equal "$(man_text hetero.8 | grep -o 'hetero_[a-z_]* =' | tr -d ' =' | sort)" "$keys"
}

@test "each setting's default and range are the parser's" {
	for key in $(table_keys "$MODEL/settings.c"); do
		name=hetero_$key
		expected=$(expected_of "$name")
		default=$(default_of "$key")
		case $expected in
		"a number from "*)
			range=${expected#a number from }
			equal "$(cell "$name" 2), $(cell "$name" 3)" "${default:-0}, $range"
			has "$(man_entry "$name")" "From $range; default ${default:-0}."
			;;
		"yes or no")
			[ "$default" = true ] && default=yes || default=no
			equal "$(cell "$name" 2), $(cell "$name" 3)" "$default, $expected"
			has "$(man_entry "$name")" "= $default |"
			;;
		*" or "*)
			equal "$(cell "$name" 2), $(cell "$name" 3)" "${expected%%[, ]*}, $expected"
			words=${expected//,/ |}
			has "$(man_entry "$name")" "= ${words/ or/ |} "
			;;
		esac
	done
}

@test "every node feature and hint is in the reference and hetero(8)" {
	features=$(table_keys "$MODEL/traits.c" | sed 's/$/:/')
	hints=$(sed -n 's/.*(item, "\([a-z=]*\)").*/\1/p' "$MODEL/hint.c")
	has "$features $hints" perf:
	has "$features $hints" est=
	for word in $features $hints; do
		grep -q "^| \`${word}[A-Z]*\` |" "$REFERENCE" || { echo "no $word"; false; }
		man_entry "$word"
	done
}

@test "every command and option is in the reference, shetero(1) and the completion" {
	equal "$(completions '')" "$(printf '%s\n' --help --version "$(commands)" | sort | xargs)"
	for command in $(commands); do
		options=$(options "$command") || [[ $command =~ ^(wait|cancel)$ ]]
		equal "$(cell "$command" 2 | tr ' ' '\n' | sort | xargs)" "$(xargs <<<"$options")"
		equal "$(completions "$command" --)" \
			"$(printf '%s\n' --help --version "$options" | sort | xargs)"
		section=$(man_text shetero.1 | awk -v command="$command" '
			/^\.S[HS] / { on = ($2 == "COMMON" || $3 == command) } on' | tr '\n' ' ')
		has "$section" ".SS shetero $command "
		for option in $options; do
			has "$section" " $option "
		done
	done
}

@test "the completion offers an option's words, and leaves file names to bash" {
	equal "$(completions s)" "$(commands | grep ^s | sort | xargs)"
	equal "$(completions split --per '')" "node rank"
	equal "$(completions run --re)" "--resume --retries"
	equal "$(completions plan --conf '')" ""
	equal "$(completions submit flow.yaml -- --)" ""
}

@test "every link in the manual leads to a file and a heading" {
	cd "$HETERO_ROOT"
	broken=$(grep -o '\]([^):]*)' ./*.md doc/*.md | while IFS=: read -r page link; do
		link=${link:2:-1}
		file=${link%%#*}
		target=$(dirname "$page")/${file:-$(basename "$page")}
		[ -e "$target" ] && { [[ $link != *#* ]] || anchors "$target" | grep -qx -- "${link#*#}"; } ||
			echo "$page: $link"
	done)
	equal "$broken" ""
}

@test "the README lists every page" {
	for page in "$HETERO_ROOT"/doc/*.md; do
		has "$(grep '^| \[' "$HETERO_ROOT/README.md")" "(doc/${page##*/})"
	done
}

@test "the README's slurm.conf lines make the new nodes the faster ones" {
	awk '/^```/ { on = /conf/; next } on' "$HETERO_ROOT/README.md" >"$BATS_TEST_TMPDIR/slurm.conf"
	run -0 --separate-stderr shetero plan "$HETERO_ROOT/etc/workflow.yaml" \
		--conf "$BATS_TEST_TMPDIR/slurm.conf" --json
	# shellcheck disable=SC2154 # bats sets it
	equal "$stderr" ""
	jq -e '.makespan * 2.5 | round == 22' <<<"$output"
}
