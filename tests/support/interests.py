"""Short texts on a few subjects, for what is mined from them."""

BREAD = [
    "Feeding a sourdough starter with rye flour",
    "Why my sourdough loaf is dense",
    "Sourdough starter hydration explained",
    "Baking a sourdough loaf in a cast iron pot",
    "Whole wheat flour in a sourdough loaf",
]
STARS = [
    "Choosing a first telescope for planets",
    "Collimating a telescope mirror",
    "Which eyepiece shows planets in a small telescope",
    "Telescope mount and eyepiece upgrades",
]
OTHERS = [
    "Council delays the vote on parking fees",
    "Striker signs for three seasons",
    "Ferry timetable changes in winter",
    "Museum reopens after the flood",
    "Parking fees rise near the museum",
]
