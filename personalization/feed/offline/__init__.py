"""The newsfeed as an installed app that works offline."""
