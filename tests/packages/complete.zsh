# Prints what a tab makes of a line's last word. Completion needs a terminal.
#
#   zsh -f complete.zsh FOLDER LINE
zmodload zsh/zpty
zpty shell timeout --foreground 20 zsh -fi
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'accrete() { print -r -- ${@[-1]} >completed; exit }'
zpty -w shell "$2"$'\t'
zpty -r shell >/dev/null
cat completed && rm completed
