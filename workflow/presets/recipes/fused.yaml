# The two other recipes, with their scores summed. docs/reference/recognition.md gives the reasons and the measurements.
# Each stream has its recipe's front end and model. The first recipe gives all other settings, and the second
# keeps its own copies.
streams:
  classic: {weight: 0.03}
  neural: {weight: 1}
