//! The caller's verbs as MCP tools, for agents whose sandbox blocks the socket.

use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

use crate::keeper;
use crate::model::{Context, Result, Role};
use crate::verb::{self, Kind, Param, Verb};
use crate::wire::{self, Arguments, Output, VERSION};

struct Tools;

pub fn serve() -> Result<u8> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start MCP")?;
    let served = runtime.block_on(async {
        Tools.serve(rmcp::transport::stdio()).await.cannot("start MCP")?.waiting().await.cannot("serve MCP")
    });
    runtime.shutdown_background();
    served.map(|_| 0)
}

async fn call(verb: &str, args: Arguments) -> Result<Output> {
    let (request, mut retry) = (wire::Request::new(verb, args), super::Retry::of(verb));
    let ask = async |link: wire::Link| {
        let mut link = link.into_async()?;
        _ = link.send(&request, None).await;
        link.receive().await
    };
    let mut link = keeper::connect_or_start()?;
    let response = loop {
        match ask(link).await {
            Ok(response) => break response,
            Err(loss) => link = retry.after(loss)?,
        }
    };
    match response {
        wire::Response::Done(outcome) => outcome,
        wire::Response::Prompt(_) | wire::Response::Line(_) => Err("it gave no outcome").cannot("use the server"),
    }
}

fn tool_name(verb: &Verb) -> String {
    verb.name.replace(' ', "_")
}

fn schema(param: &Param) -> Value {
    let one = match param.kind {
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Choice(choices) => json!({ "type": "string", "enum": choices }),
        _ => json!({ "type": "string" }),
    };
    let mut schema = if param.many { json!({ "type": "array", "items": one }) } else { one };
    schema["description"] = param.help.into();
    schema
}

/// `yes` skips a person's confirmation, so it is no agent's to give.
fn tool(verb: &Verb) -> Tool {
    let params = verb.params.iter().filter(|param| param.name != "yes");
    let properties: Arguments = params.clone().map(|param| (param.name.into(), schema(param))).collect();
    let required: Vec<_> = params.filter(|param| param.required).map(|param| param.name).collect();
    let input = [("type", json!("object")), ("properties", properties.into()), ("required", required.into())];
    Tool::new(
        tool_name(verb),
        verb.help,
        input.into_iter().map(|(key, value)| (key.to_owned(), value)).collect::<Arguments>(),
    )
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("seatmux", VERSION))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let role =
            call("role", Arguments::new()).await.map_err(|error| ErrorData::internal_error(error.message, None))?;
        Ok(ListToolsResult::with_all_items(verb::offered_to(role.text.parse::<Role>().ok()).map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool named {:?}", request.name), None);
        let verb = verb::offered_to(None).find(|verb| tool_name(verb) == request.name).ok_or_else(unknown)?;
        let mut args = request.arguments.unwrap_or_default();
        args.remove("yes");
        let outcome = tokio::select! {
            outcome = call(verb.name, args) => outcome,
            () = context.ct.cancelled() => Err("the client cancelled it").cannot("finish the call"),
        };
        Ok(CallToolResponse::Complete(match outcome {
            Ok(Output { text, .. }) => {
                CallToolResult::success(vec![ContentBlock::text(if text.is_empty() { "done".into() } else { text })])
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(super::describe(&error))]),
        }))
    }
}
