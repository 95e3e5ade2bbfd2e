import asyncio

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.support import shop
from tests.support.website import html


def test_assistant_watches_reads_checks_and_searches_over_stdio(aigents, website):
    website["/"] = html("<h1>Kettle</h1><p>Price: $10")
    program, *args = aigents.command

    async def talk():
        server = StdioServerParameters(command=program, args=[*args, "mcp"], env=aigents.env)
        async with Client(stdio_client(server)) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            watched = await call("watch", url=website.url(), topics=["price $money"])
            [finding] = watched["results"]
            assert finding["vars"] == {"money": "$10"}
            await call("feedback", finding_id=finding["id"], value=1)
            assert [each["feedback"] for each in (await call("findings"))["results"]] == [1]
            assert (await call("search", query="kettle"))["results"][0]["url"] == website.url()
            refused = await client.call_tool("watch", {"url": website.url(), "topics": ["{a"]})
            assert refused.is_error
            assert "column 1" in refused.content[0].text
            website["/news/"] = html("<p>Nothing yet.")
            assert (await call("watch", url=website.url("/news/")))["status"] == "ok"
            website["/kettle"] = shop.kettle()
            seen = await call("look", url=website.url("/kettle"))
            assert [each["choice"] for each in seen["choices"][:2]] == ["price", "below"]
            [cheap] = (await call("watch", url=seen["url"], below=40))["results"]
            assert cheap["vars"] == {"money": "$39"}

    asyncio.run(talk())
