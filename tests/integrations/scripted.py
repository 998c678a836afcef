"""A scripted model for each framework. A turn is a text, or a call as (name, arguments)."""


def langchain_llm(*turns):
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult
    from langchain_core.utils.function_calling import convert_to_openai_tool

    class Scripted(BaseChatModel):
        prompts: list
        tools: list

        @property
        def _llm_type(self):
            return "scripted"

        def bind_tools(self, tools, **options):
            self.tools = [convert_to_openai_tool(tool) for tool in tools]
            return self

        def _generate(self, messages, stop=None, run_manager=None, **options):
            turn = turns[len(self.prompts)]
            self.prompts.append("\n".join(str(message.content) for message in messages))
            calls = [] if isinstance(turn, str) else [{"name": turn[0], "args": turn[1], "id": str(len(self.prompts))}]
            return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else turn, tool_calls=calls))])

    return Scripted(prompts=[], tools=[])


def graphrag_llm(*texts):
    from neo4j_graphrag.llm import LLMInterface, LLMResponse

    class Scripted(LLMInterface):
        def invoke(self, input, message_history=None, system_instruction=None):
            self.prompts.append(input)
            return LLMResponse(content=texts[len(self.prompts) - 1])

        async def ainvoke(self, *arguments, **options):
            return self.invoke(*arguments, **options)

    llm = Scripted("scripted")
    llm.prompts = []
    return llm


def pydantic_model(*turns):
    """`offered` has the names of the tools at each step, and `answers` what each call was told."""
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    offered, answers = [], []

    def respond(messages, info):
        if offered:
            answers.append(str(messages[-1].parts[0].content))
        turn = turns[len(offered)]
        offered.append([tool.name for tool in info.function_tools])
        return ModelResponse([TextPart(turn) if isinstance(turn, str) else ToolCallPart(*turn)])

    model = FunctionModel(respond)
    model.offered, model.answers = offered, answers
    return model
