//! One kind's objects, kept current by a watch.

use std::collections::BTreeMap;
use std::fmt::Debug;

use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;

/// Without this limit, a silently dropped connection would stall a watch for five minutes.
const WATCH_SECONDS: u32 = 120;

pub struct Cache<K, V = K> {
    pub objects: BTreeMap<String, V>,
    pub is_filled: bool,
    relisted: BTreeMap<String, V>,
    events: BoxStream<'static, watcher::Result<Event<K>>>,
}

impl<K, V> Cache<K, V>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + Into<V> + 'static,
{
    pub fn new(client: &Client) -> Self {
        let config = watcher::Config::default().timeout(WATCH_SECONDS);
        let events = watcher::watcher(Api::all(client.clone()), config).default_backoff().boxed();
        Cache { objects: BTreeMap::new(), is_filled: false, relisted: BTreeMap::new(), events }
    }

    /// Waits for one event, then applies it and every other that has arrived.
    pub async fn change(&mut self) {
        let mut next = self.events.next().await;
        while let Some(event) = next {
            self.take(event);
            next = self.events.next().now_or_never().flatten();
        }
    }

    fn take(&mut self, event: watcher::Result<Event<K>>) {
        match event {
            Ok(Event::Apply(mut object)) => {
                object.meta_mut().managed_fields = None;
                self.objects.insert(object.name_any(), object.into());
            }
            Ok(Event::InitApply(mut object)) => {
                object.meta_mut().managed_fields = None;
                self.relisted.insert(object.name_any(), object.into());
            }
            Ok(Event::Delete(object)) => drop(self.objects.remove(&object.name_any())),
            Ok(Event::Init) => self.relisted.clear(),
            Ok(Event::InitDone) => {
                (self.objects, self.is_filled) = (std::mem::take(&mut self.relisted), true)
            }
            Err(error) => tracing::warn!(kind = %K::kind(&()), "the watch failed: {error}"),
        }
    }
}
