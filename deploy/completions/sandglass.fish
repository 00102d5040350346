# Completion for fish. The program knows what may come next; where it offers nothing, fish offers files.
function __sandglass_offers
    set --local typed (commandline --current-process --cut-at-cursor --tokenize)
    set --local partial (commandline --current-token --cut-at-cursor)
    sandglass --complete $typed[2..] "$partial" 2>/dev/null | string match --regex '.+'
    or __fish_complete_path "$partial"
end
complete --command sandglass --no-files --arguments '(__sandglass_offers)'
