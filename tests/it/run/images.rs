//! Images that tools return: how each protocol gets them, and how long they are kept.

use crate::support::*;

/// The header of a GIF of 257 by 257 pixels, which is also valid text, and its base64.
const GIF: &str = "GIF89a\x01\x01\x01\x01\0\0\0\0\0";
const GIF_BASE64: &str = "R0lGODlhAQEBAQAAAAAA";

fn world_with_image(model: &Model) -> World {
    let world = World::new().using(model);
    world.write("shot.gif", GIF);
    world
}

fn images_in(request: &Request) -> usize {
    request.body.to_string().matches(GIF_BASE64).count()
}

#[test]
fn a_chat_server_gets_an_image_from_the_user_after_the_results() {
    let model = Model::calling(&[read_file("shot.gif"), glob("*")]);
    world_with_image(&model)
        .env("OPENAI_BASE_URL", format!("{}/v1", model.url))
        .ok("run -p go --model openai/local");

    let request = model.last();
    let last = request.messages().last().unwrap();
    assert_eq!(last["role"], "user");
    assert_eq!(
        last["content"][1]["image_url"]["url"],
        format!("data:image/gif;base64,{GIF_BASE64}")
    );
}

#[test]
fn a_continued_session_still_has_its_image() {
    let model = Model::calling(&[read_file("shot.gif")]);
    let world = world_with_image(&model);
    world.ok("run -p go");
    world.write("shot.gif", "gone").ok("run --continue -p more");

    model.last().has("more");
    assert_eq!(images_in(&model.last()), 1);
}

#[test]
fn the_oldest_images_make_room_for_newer_ones() {
    let model = Model::calling(&vec![read_file("shot.gif"); 21]);
    world_with_image(&model).ok("run -p go");

    let results = model.last().results();
    results[0].1.has("an image was removed");
    results[20].1.lacks("an image was removed");
    assert_eq!(images_in(&model.last()), 10);
}

#[test]
fn a_model_that_refuses_images_goes_on_without_them() {
    let model = Model::new(|request| match request.turn() {
        0 => call(read_file("shot.gif")),
        _ if images_in(request) > 0 => api_error(400, "this model does not support image input"),
        _ => say("done"),
    });
    world_with_image(&model)
        .ok("run -p go")
        .stderr_has("goes on without its images");
    model.last().has("the image cannot be shown");
}
