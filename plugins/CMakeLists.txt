add_subdirectory(Chain)
add_subdirectory(Clue)
add_subdirectory(Generators)
add_subdirectory(IO)
