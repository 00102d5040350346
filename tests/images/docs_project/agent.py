"""Stands in for an agent."""

with open("answer.txt", "w") as answer:
    answer.write("42\n")
