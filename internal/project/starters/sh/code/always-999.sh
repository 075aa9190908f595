printf 999
