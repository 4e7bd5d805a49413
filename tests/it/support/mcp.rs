//! The smallest MCP server over HTTP.

use serde_json::{Value, json};

use super::http::{self, Incoming, Response};

/// Starts a server whose one tool, `whoami`, gives the `x-user` header. Returns its settings.
pub fn serve() -> Value {
    json!({"type": "http", "url": format!("{}/mcp", http::serve(answer))})
}

fn answer(request: Incoming) -> Response {
    if request.method != "POST" {
        return Response::new(405, "");
    }

    let message: Value = serde_json::from_slice(&request.body).unwrap();
    let result = match message["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "s", "version": "1"},
        }),
        Some("tools/list") => {
            json!({"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]})
        }
        Some("tools/call") => {
            json!({"content": [{"type": "text", "text": request.headers["x-user"]}]})
        }
        _ => return Response::new(202, ""),
    };

    let answer = json!({"jsonrpc": "2.0", "id": message["id"], "result": result});
    Response::new(200, answer.to_string()).header("content-type", "application/json")
}
