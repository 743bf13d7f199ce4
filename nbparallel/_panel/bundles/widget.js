var Hn=Object.create;var He=Object.defineProperty;var zn=Object.getOwnPropertyDescriptor;var Bn=Object.getOwnPropertyNames;var Gn=Object.getPrototypeOf,Wn=Object.prototype.hasOwnProperty;var qn=(n,e)=>()=>{try{return e||n((e={exports:{}}).exports,e),e.exports}catch(t){throw e=0,t}};var Vn=(n,e,t,i)=>{if(e&&typeof e=="object"||typeof e=="function")for(let r of Bn(e))!Wn.call(n,r)&&r!==t&&He(n,r,{get:()=>e[r],enumerable:!(i=zn(e,r))||i.enumerable});return n};var Jn=(n,e,t)=>(t=n!=null?Hn(Gn(n)):{},Vn(e||!n||!n.__esModule?He(t,"default",{value:n,enumerable:!0}):t,n));var rn=qn((Rt,tn)=>{"use strict";var R=[[{color:"0, 0, 0",class:"ansi-black"},{color:"187, 0, 0",class:"ansi-red"},{color:"0, 187, 0",class:"ansi-green"},{color:"187, 187, 0",class:"ansi-yellow"},{color:"0, 0, 187",class:"ansi-blue"},{color:"187, 0, 187",class:"ansi-magenta"},{color:"0, 187, 187",class:"ansi-cyan"},{color:"255,255,255",class:"ansi-white"}],[{color:"85, 85, 85",class:"ansi-bright-black"},{color:"255, 85, 85",class:"ansi-bright-red"},{color:"0, 255, 0",class:"ansi-bright-green"},{color:"255, 255, 85",class:"ansi-bright-yellow"},{color:"85, 85, 255",class:"ansi-bright-blue"},{color:"255, 85, 255",class:"ansi-bright-magenta"},{color:"85, 255, 255",class:"ansi-bright-cyan"},{color:"255, 255, 255",class:"ansi-bright-white"}]],tt=/(https?:\/\/(?:[A-Za-z0-9#;/?:@=+$',_.!~*()[\]-]|&amp;|%[A-Fa-f0-9]{2})+)/gm,Pe=class n{static escapeForHtml(e){return new n().escapeForHtml(e)}static linkify(e){return new n().linkify(e)}static ansiToHtml(e,t){return new n().ansiToHtml(e,t)}static ansiToJson(e,t){return new n().ansiToJson(e,t)}static ansiToText(e,t){return new n().ansiToText(e,t)}constructor(){this.fg=this.bg=this.fg_truecolor=this.bg_truecolor=this.link=null,this.bright=0,this.decorations=[]}setupPalette(){this.PALETTE_COLORS=[];for(let l=0;l<2;++l)for(let u=0;u<8;++u)this.PALETTE_COLORS.push(R[l][u].color);let e=[0,95,135,175,215,255],t=(l,u,_)=>e[l]+", "+e[u]+", "+e[_],i,r,s;for(let l=0;l<6;++l)for(let u=0;u<6;++u)for(let _=0;_<6;++_)this.PALETTE_COLORS.push(t(l,u,_));let o=8;for(let l=0;l<24;++l,o+=10)this.PALETTE_COLORS.push(o+", "+o+", "+o)}escapeForHtml(e){return e.replace(/[&<>\"]/gm,t=>t=="&"?"&amp;":t=='"'?"&quot;":t=="<"?"&lt;":t==">"?"&gt;":"")}linkify(e){return e.replace(tt,t=>`<a href="${t}">${t}</a>`)}ansiToHtml(e,t){return this.process(e,t,!0)}ansiToJson(e,t){return t=t||{},t.json=!0,t.clearLine=!1,this.process(e,t,!0)}ansiToText(e,t){return this.process(e,{hyperlinks:!!(t&&t.hyperlinks)},!1)}process(e,t,i){let r=this;t==null&&(t={});let s=e.split(t.hyperlinks?/\033\[|(?=\033\]8;)/:/\033\[/),o=s.shift();t.hyperlinks&&/^\033\]8;/.test(o)&&(s.unshift(o),o=""),t.clearLine=/\r/.test(e);let l=s.map(u=>this.processChunk(u,t,i));if(t&&t.json){let u=r.processChunkJson("",t);return u.content=o,u.clearLine=t.clearLine,l.unshift(u),t.remove_empty&&(l=l.filter(_=>!_.isEmpty())),l}else l.unshift(o);return l.join("")}processChunkJson(e,t,i){t=typeof t>"u"?{}:t;let r=t.use_classes=typeof t.use_classes<"u"&&t.use_classes,s=t.key=r?"class":"color",o={content:e,fg:null,bg:null,fg_truecolor:null,bg_truecolor:null,isInverted:!1,clearLine:t.clearLine,decoration:null,decorations:[],was_processed:!1,isEmpty:()=>!o.content};t.hyperlinks&&(o.link=null);let l=e.match(/^([!\x3c-\x3f]*)([\d;]*)([\x20-\x2c]*[\x40-\x7e])([\s\S]*)/m),u=t.hyperlinks&&e.match(/^\x1B\]8;[^;\x07\x1B]*;([^\x07\x1B]*)(?:\x07|\x1B\\)([\s\S]*)/);if(u&&(l=[e,"","","m",u[2]]),!l)return o;let _=o.content=l[4],d=u?[]:l[2].split(";");if(l[1]!==""||l[3]!=="m"||!i)return o;let p=this;for(u&&(p.link=u[1]||null);d.length>0;){let f=d.shift(),c=parseInt(f);if(isNaN(c)||c===0)p.fg=p.bg=null,p.decorations=[];else if(c===1)p.addDecoration("bold");else if(c===2)p.addDecoration("dim");else if(c===3)p.addDecoration("italic");else if(c===4)p.addDecoration("underline");else if(c===5)p.addDecoration("blink");else if(c===7)p.addDecoration("reverse");else if(c===8)p.addDecoration("hidden");else if(c===9)p.addDecoration("strikethrough");else if(c===21)p.removeDecoration("bold");else if(c===22)p.removeDecoration("bold"),p.removeDecoration("dim");else if(c===23)p.removeDecoration("italic");else if(c===24)p.removeDecoration("underline");else if(c===25)p.removeDecoration("blink");else if(c===27)p.removeDecoration("reverse");else if(c===28)p.removeDecoration("hidden");else if(c===29)p.removeDecoration("strikethrough");else if(c===39)p.fg=null;else if(c===49)p.bg=null;else if(c>=30&&c<38)p.fg=R[0][c%10][s];else if(c>=90&&c<98)p.fg=R[1][c%10][s];else if(c>=40&&c<48)p.bg=R[0][c%10][s];else if(c>=100&&c<108)p.bg=R[1][c%10][s];else if(c===38||c===48){let m=c===38;if(d.length>=1){let v=d.shift();if(v==="5"&&d.length>=1){let g=parseInt(d.shift());if(g>=0&&g<=255)if(!r)this.PALETTE_COLORS||p.setupPalette(),m?p.fg=this.PALETTE_COLORS[g]:p.bg=this.PALETTE_COLORS[g];else{let b=g>=16?"ansi-palette-"+g:R[g>7?1:0][g%8].class;m?p.fg=b:p.bg=b}}else if(v==="2"&&d.length>=3){let g=parseInt(d.shift()),b=parseInt(d.shift()),h=parseInt(d.shift());if(g>=0&&g<=255&&b>=0&&b<=255&&h>=0&&h<=255){let x=g+", "+b+", "+h;r?m?(p.fg="ansi-truecolor",p.fg_truecolor=x):(p.bg="ansi-truecolor",p.bg_truecolor=x):m?p.fg=x:p.bg=x}}}}}if(p.fg!=="ansi-truecolor"&&(p.fg_truecolor=null),p.bg!=="ansi-truecolor"&&(p.bg_truecolor=null),p.fg===null&&p.bg===null&&p.decorations.length===0&&p.link===null)return o;{let f=[],c=[],m={};return o.fg=p.fg,o.bg=p.bg,o.fg_truecolor=p.fg_truecolor,o.bg_truecolor=p.bg_truecolor,o.decorations=p.decorations,o.decoration=p.decorations.slice(-1).pop()||null,t.hyperlinks&&(o.link=p.link),o.was_processed=!0,o}}processChunk(e,t,i){t=t||{};let r=this.processChunkJson(e,t,i),s=t.use_classes;if(r.decorations=r.decorations.filter(f=>{if(f==="reverse"){r.fg||(r.fg=R[0][7][s?"class":"color"]),r.bg||(r.bg=R[0][0][s?"class":"color"]);let c=r.fg;r.fg=r.bg,r.bg=c;let m=r.fg_truecolor;return r.fg_truecolor=r.bg_truecolor,r.bg_truecolor=m,r.isInverted=!0,!1}return!0}),t.json)return r;if(r.isEmpty())return"";if(!r.was_processed)return r.content;let o=[],l=[],u=[],_={},d=f=>{let c=[],m;for(m in f)f.hasOwnProperty(m)&&c.push("data-"+m+'="'+this.escapeForHtml(f[m])+'"');return c.length>0?" "+c.join(" "):""};r.isInverted&&(_["ansi-is-inverted"]="true"),r.fg&&(s?(o.push(r.fg+"-fg"),r.fg_truecolor!==null&&(_["ansi-truecolor-fg"]=r.fg_truecolor,r.fg_truecolor=null)):o.push("color:rgb("+r.fg+")")),r.bg&&(s?(o.push(r.bg+"-bg"),r.bg_truecolor!==null&&(_["ansi-truecolor-bg"]=r.bg_truecolor,r.bg_truecolor=null)):o.push("background-color:rgb("+r.bg+")")),r.decorations.forEach(f=>{if(s){l.push("ansi-"+f);return}f==="bold"?l.push("font-weight:bold"):f==="dim"?l.push("opacity:0.5"):f==="italic"?l.push("font-style:italic"):f==="hidden"?l.push("visibility:hidden"):f==="strikethrough"?u.push("line-through"):u.push(f)}),u.length&&l.push("text-decoration:"+u.join(" "));let p=r.content;return(!r.link||o.length||l.length||Object.keys(_).length)&&(s?p='<span class="'+o.concat(l).join(" ")+'"'+d(_)+">"+p+"</span>":p='<span style="'+o.concat(l).join(";")+'"'+d(_)+">"+p+"</span>"),r.link&&/^(https?|ftp|mailto|file):/i.test(r.link)&&(p='<a href="'+r.link.replace(/"/g,"&quot;")+'">'+p+"</a>"),p}addDecoration(e){this.decorations.indexOf(e)<0&&this.decorations.push(e)}removeDecoration(e){let t=this.decorations.indexOf(e);for(;t>=0;)this.decorations.splice(t,1),t=this.decorations.indexOf(e)}};tn.exports=Pe});var Z=["tasks","engines","hardware","store","logs","timeline"],re=["finished","failed","cancelled","running","waiting"],ze="nbparallel:reveal";var y,Ge,Kn,D,xe,ce,We,ie,qe,Se,we,Ve,X=Symbol.for("pv"),pe={},ue=[],Qn=/^m(i|n|o|s|text|space)$/,Je=Array.isArray,Ke=ue.slice,W=Object.assign;function G(n){n&&n.parentNode&&n.remove()}function se(n,e,t,i,r){var s={type:n,props:e,key:t,ref:i,__k:null,__:null,__b:0,__e:null,__c:null,constructor:X,__v:r||++Ge,__i:-1,__u:0};return!r&&y.vnode&&y.vnode(s),s}function S(n){return n.children}function ae(n,e){this.props=n,this.context=e,this.__g=0}function q(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&q(n.__,n.__i+1)}function ke(n){(8&n.__g||(n.__g|=8,D.push(n),ce++))&&xe==y.debounceRendering||((xe=y.debounceRendering)||queueMicrotask)(Qe)}function Qe(){try{for(var n,e,t,i,r,s,o,l=1;D.length;)if(y.__k&&y.__k(),D.length>l&&D.sort(We),n=D.shift(),l=D.length,n&&8&n.__g&&(r=n.__P)&&(i=(e=n.__v).__e,s=[],o=[],(t=W({constructor:X},e)).__v=e.__v+1,y.vnode&&y.vnode(t),Ce(r,t,e,n.__n,r.namespaceURI,32&e.__u?[i]:null,s,i||q(e),32&e.__u,o),t.__v=e.__v,t.__.__k[t.__i]=t,en(s,t,o),e.__=e.__e=null,t.__e!=i))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(u){return u&&(t.__e=u.__e)})}finally{(ce=D.length)&&(xe||queueMicrotask)(Qe)}}function Ze(n,e,t,i,r,s,o,l,u,_,d){var p,f,c,m,v,g,b,h=i.__k||ue;for(Je(e)||(e=[e]),u=Zn(t,e,h,u,g=e.length),p=0;p<g;p++)(c=t.__k[p])!=null&&(f=~c.__i&&h[c.__i]||pe,c.__i=p,b=Ce(n,c,f,r,s,o,l,u,_,d),m=c.__e,(f.ref!=c.ref||8&f.__u)&&(f.ref&&Te(f.ref,null,c,f),c.ref&&d.push(c.ref,c.__c||m,c)),v=v||m,!(4&c.__u)||c.__v&&u&&u==f.__e&&typeof c.type=="function"?typeof c.type=="function"&&b!==void 0?u=b:m&&(u=m.nextSibling):u=Xe(c,u,n,!f.__v),f.__&&(f.__=f.__e=null),c.__u&=-21);return t.__e=v,u}function Zn(n,e,t,i,r){var s,o,l,u,_,d,p,f,c,m=t.length,v=m,g=0,b=0,h=n.__k=Array(r);for(s=0;s<r;s++)(o=e[s])!=null&&typeof o!="boolean"&&typeof o!="function"?(typeof o!="object"||o.constructor===String?o=h[s]=se(null,o):Je(o)?o=h[s]=se(S,{children:o}):o.constructor===X&&o.__b?o=h[s]=se(o.type,o.props,o.key,o.ref,o.__v):h[s]=o,u=s+g,o.__=n,o.__b=n.__b+1,l=null,~(_=o.__i=Xn(o,t,u,v))&&(v--,(l=t[_])&&(l.__u|=2)),l&&l.__v?(o.__u|=16,_==u-1?g--:_==u+1?g++:_!=u&&(_>u?g--:g++,b=1)):(~_||(r>m?g--:r<m&&g++),typeof o.type!="function"&&(o.__u|=4))):h[s]=null;if(b){for(d=[],p=[],s=0;s<r;s++)if((o=h[s])&&16&o.__u){for(g=0,f=d.length;g<f;)d[c=g+f>>1]<o.__i?g=c+1:f=c;d[g]=o.__i,p[s]=g+1}for(g=d.length;s--;)p[s]&&(p[s]==g?g--:h[s].__u|=4)}if(v)for(s=0;s<m;s++)!(l=t[s])||2&l.__u||(l.__e==i&&(i=q(l)),$e(l,l));return i}function Xe(n,e,t,i){var r,s,o,l,u;if(typeof n.type=="function"){if(n.props.__P)return e;if(r=n.__k)for(s=0;s<r.length;s++)(o=r[s])&&(o.__=n,e=Xe(o,e,t,!1));return e}for(e&&!e.parentNode&&(e=q(n))&&!e.parentNode&&(e=null),l=n.__e,u=e;u&&u.nodeType==8;)u=u.nextSibling;for(l!=u&&(!i&&t.moveBefore&&l.parentNode?t.moveBefore(l,e):t.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function Xn(n,e,t,i){var r,s=n.key,o=n.type,l=e[t],u=l&&!(2&l.__u);if(l===null&&s==null||u&&s==l.key&&o==l.type)return t;if(i>(u?1:0)){for(r=t-1;r>=0;r--)if((l=e[r])&&!(2&l.__u)&&s==l.key&&o==l.type)return r;for(r=t+1;r<e.length;r++)if((l=e[r])&&!(2&l.__u)&&s==l.key&&o==l.type)return r}return-1}function Be(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function oe(n,e,t,i,r){var s,o;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof i=="string"&&(n.style.cssText=i=""),i)for(e in i)t&&e in t||Be(n.style,e);if(t)for(e in t)i&&t[e]===i[e]||Be(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof i=="function"||(o=we[e]||(we[e]=Yn(e)),(n.__a||(n.__a={}))[e]=Se,s=e!=(e=e.replace(qe,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,o,s):n.removeEventListener(e,o,s));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function Yn(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[ie]==null)e[ie]=Se++;else if(e[ie]<this.__a[n])return;return t(y.event?y.event(e):e)}}}function Ce(n,e,t,i,r,s,o,l,u,_){var d,p,f,c,m,v,g,b,h,x,w,ye,De,Re,z,Fe,U,B,O=e.type;if(e.constructor!==X)return null;128&t.__u&&(u=32&t.__u,d=t.__c.__z)&&(e.__u|=u,p=s=[],d.nodeType==8?l=le(d,s):s.push(d),l=s[0]||l),(d=y.__b)&&d(e);e:if(typeof O=="function"){f=o.length;try{if(b=e.props,h=(d=O.prototype)&&d.render,x=(d=O.contextType)&&i[d.__c],w=d?x?x.props.value:d.__:i,(c=t.__c)?(e.__c=c,2&c.__g&&(c.__g|=1)):(h?e.__c=c=new O(b,w):(e.__c=c=new ae(b,w),c.constructor=O,c.render=nt),x&&x.sub(c),c.state||(c.state={}),c.__n=i,c.__g|=8,c.__h=[],c.__k=[]),h&&(c.__s||(c.__s=c.state),O.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=W({},c.__s)),W(c.__s,O.getDerivedStateFromProps(b,c.__s)))),m=c.props,v=c.state,c.__v=e,t.__c){if(b!==m&&h&&!O.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(b,w),e.__v==t.__v&&!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(b,c.__s,w)===!1){e.__v!=t.__v&&(c.props=b,c.state=c.__s,c.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function(j){j&&(j.__=e)}),ue.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&o.push(c),l=q(t);break e}c.componentWillUpdate&&c.componentWillUpdate(b,c.__s,w),h&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(m,v,g)})}else h&&!O.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),h&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=w,c.props=b,c.__P=n,c.__g&=-5,ye=y.__r,De=h?1:25;do c.__g&=-9,ye&&ye(e),d=c.render(c.props,c.state=c.__s,c.context);while(8&c.__g&&--De);h&&(ue.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(i=W({},i,c.getChildContext())),h&&t.__c&&c.getSnapshotBeforeUpdate&&(g=c.getSnapshotBeforeUpdate(m,v)),Re=d&&d.type===S&&d.key==null?d.props.children:d,b.__P&&(d=l,r=(n=b.__P).namespaceURI,u=s=null,t.props&&t.props.__P!=n&&(t.__k.some(function(j){j&&$e(j,j)}),t.__k=null),l=t.__k&&q(t,0)),l=Ze(n,Re,e,t,i,r,s,o,l,u,_),b.__P&&(e.__e=null,l=d),e.__u&=-161,p&&p.some(G),c.__h.length&&o.push(c),1&c.__g&&(c.__g&=-4)}catch(j){if(o.length=f,e.__v=null,u||s)if(j&&j.then){if(e.__u|=128|u,s){for(~(U=s.indexOf(l||void 0))||(U=s.length);(B=s[U-1])&&B.nodeType==8;)U--;for(;U<s.length;U++)if(B=s[U])if(s[U]=null,z){if(B==Fe)break}else{if(B.nodeType!=8)break;B.data.startsWith("$s")&&(Fe=le(z=B))}}if(!z){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;z=l}(d=le(z=e.__c.__z||(e.__c.__z=z)))?(e.__e=z,l=d):e.__e=l,l=l&&l.nextSibling}else s&&s.some(G);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(Ie){Ie&&(Ie.__=e)}),j&&j.then||Ye(e),(d=t.__c)&&d.__v!=e&&((e.__c=d).__v=e),y.__e(j,e,t)}}else l=e.__e=et(t.__e,e,t,i,r,s,o,u,_,n);return(d=y.diffed)&&d(e),l}function le(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function Ye(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(Ye))}function en(n,e,t){for(var i=0;i<t.length;)Te(t[i++],t[i++],t[i++]);y.__c&&y.__c(e,n),n.some(function(r){try{n=r.__h,r.__h=[],n.some(function(s){s.call(r)})}catch(s){y.__e(s,r.__v)}})}function et(n,e,t,i,r,s,o,l,u,_){var d,p,f,c,m,v,g,b,h=t.props||pe,x=e.props,w=e.type;if(w=="svg"?r="http://www.w3.org/2000/svg":w=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),s){for(d=0;d<s.length;d++)if((m=s[d])&&(w?m.localName==w:m.nodeType==3)){n=m,s[d]=null;break}}if(!n){if(b=_.ownerDocument||document,!w)return b.createTextNode(x);n=b.createElementNS(r,w,x.is?x:_),l&&(y.__m&&y.__m(e,s),l=!1),s=null}if(w){if(_=w=="template"&&n.content||n,s=w=="textarea"&&x.defaultValue!=null?null:s&&Ke.call(_.childNodes),!l&&s)for(h={},d=0;d<n.attributes.length;d++)h[(m=n.attributes[d]).name]=m.value;for(d in h)m=h[d],d=="dangerouslySetInnerHTML"?f=m:d=="children"||d in x||d=="value"&&"defaultValue"in x||d=="checked"&&"defaultChecked"in x||oe(n,d,null,m,r);for(d in x)m=x[d],d=="children"?c=m:d=="dangerouslySetInnerHTML"?p=m:d=="value"?v=m:d=="checked"?g=m:l&&typeof m!="function"||h[d]===m||oe(n,d,m,h[d],r);p?(l||f&&(p.__html==f.__html||p.__html==n.innerHTML)||(n.innerHTML=p.__html),e.__k=[]):(f&&(n.textContent=""),(w=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&Qn.test(w))&&(r="http://www.w3.org/1999/xhtml"),Ze(_,c,e,t,i,r,s,o,s?s[0]:t.__k&&q(t,0),l,u),s&&s.some(G)),l&&w!="textarea"||(d="value",w=="progress"&&v==null?n.removeAttribute(d):v==null||v===n[d]&&(w!="progress"||v)||oe(n,d,v,h[d],r),d="checked",g!=null&&g!=n[d]&&oe(n,d,g,h[d],r))}else h===x||l&&n.data==x||(n.data=x);return n}function Te(n,e,t,i){try{typeof n=="function"?e?e.__x=n(e)||1:i&&(i=i.__c||i.__e)&&(e=i.__x)&&(i.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(r){y.__e(r,t)}}function $e(n,e,t){var i,r,s,o;if(y.unmount&&y.unmount(n),!(i=n.ref)||i.current&&i.current!=n.__e||Te(i,null,e,n),i=n.__c){if(i.componentWillUnmount)try{i.componentWillUnmount()}catch(l){y.__e(l,e)}i.__P=i.__n=null}if(i=n.__k)for(o=0;o<i.length;o++)i[o]&&$e(i[o],e,typeof n.type!="function"||t&&!n.props.__P);t||((i=n.__c)&&(i=i.__z)&&(r=le(i,s=[]))&&(i==n.__e&&s.some(G),G(r),G(i)),G(n.__e)),n.__e=n.__c=n.__=null}function nt(n,e,t){return this.constructor(n,t)}function Ee(n,e){var t,i,r,s;y.__&&y.__(n,e),e.nodeType==9&&(e=e.documentElement),i=(t=n&&32&n.__u)?null:e.__k,e.__k=se(S,{children:[n]}),r=[],s=[],Ce(e,e.__k,i||pe,pe,e.namespaceURI,i?null:e.firstChild?Ke.call(e.childNodes):null,r,i?i.__e:e.firstChild,t,s),en(r,e.__k,s),e.__k.props.children=null}function nn(n){function e(t){var i,r;return this.getChildContext||(i=new Set,(r={})[e.__c]=this,this.getChildContext=function(){return r},this.shouldComponentUpdate=function(s){this.props.value!=s.value&&i.forEach(function(o){o.__g|=4,ke(o)})},this.sub=function(s){i.add(s);var o=s.componentWillUnmount;s.componentWillUnmount=function(){i.delete(s),o&&o.call(s)}}),t.children}return e.__c="__cC"+Ve++,e.__=n,e.Provider=(e.Consumer=function(t,i){return t.children(i)}).contextType=e,e}y={__e:function(n,e,t,i){for(var r,s,o;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((o=(s=r.constructor)&&s.getDerivedStateFromError)&&r.setState(s.getDerivedStateFromError(n)),r.componentDidCatch&&(r.componentDidCatch(n,i||{}),o=1),o&&8&r.__g)return void(r.__g|=2)}catch(l){n=l}}throw ce=0,n}},Ge=0,Kn=function(n){return n!=null&&n.constructor===X},ae.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=W({},this.state)),typeof n=="function"&&(n=n(W({},t),this.props)),n&&(W(t,n),this.__v&&(e&&this.__k.push(e),ke(this)))},ae.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),ke(this))},ae.prototype.render=S,D=[],ce=0,We=function(n,e){return n.__v.__b-e.__v.__b},ie=Symbol(),qe=/(PointerCapture)$|Capture$/i,Se=0,we={},Ve=0;var sn=Jn(rn()),rt=["black","red","green","yellow","blue","magenta","cyan","white"];function de(n){return sn.default.ansiToJson(n,{use_classes:!0,remove_empty:!0,hyperlinks:!0}).map(e=>{let[t,i]=[on(e.fg,e.fg_truecolor),on(e.bg,e.bg_truecolor)],r=o=>e.decorations.includes(o),s={...t&&{color:t},...i&&{background:`color-mix(in srgb, ${i} 35%, transparent)`},...r("bold")&&{fontWeight:"bold"},...r("dim")&&{opacity:"0.7"},...r("italic")&&{fontStyle:"italic"},...r("underline")&&{textDecoration:"underline"}};return{text:e.content,style:s}})}function on(n,e){let t=n?.split("-").at(-1)??"";return rt.includes(t)?`var(--nbp-ansi-${t})`:t==="truecolor"?`rgb(${e})`:n?.startsWith("ansi-palette-")?ot(Number(t)):void 0}function ot(n){let e=[36,6,1].map(t=>Math.floor((n-16)/t)%6).map(t=>t&&55+40*t);return`rgb(${(n<232?e:Array(3).fill(8+10*(n-232))).join()})`}var an=2e3,it=300,Y=class{lines=[];seen=0;keys=0;unfinished=new Map;add(e){for(let[t,i,r,s]of e.filter(([o])=>o>this.seen).reverse()){this.seen&&t>this.seen+1&&(this.unfinished.clear(),this.newLine(0,"note").pieces.push({text:"\u2026 some output is left out here",style:{}})),this.seen=t;for(let{text:o,style:l}of de(s))o.split(/([\r\n])/).forEach(u=>u&&this.write(i,r,{text:u,style:l}))}if(this.lines.length>an){this.lines=this.lines.slice(-an);let t=this.lines[0].key;this.unfinished=new Map([...this.unfinished].filter(([,{line:i}])=>i.key>=t))}}write(e,t,i){let r=`${e} ${t}`,s=this.unfinished.get(r)??{line:this.newLine(e,t),returned:!1};if(this.unfinished.set(r,s),i.text===`
`)this.unfinished.delete(r);else if(i.text==="\r")s.returned=!0;else{let o={...i,text:i.text.replaceAll("\b","")};s.line.pieces=s.returned?[o]:[...s.line.pieces.slice(-it),o],s.returned=!1}}newLine(e,t){let i={key:this.keys++,engine:e,stream:t,pieces:[]};return this.lines.push(i),i}};var st=1e3,at=15e3,fe=class{constructor(e,t,i){this.transport=e;this.changed=i;this.observer=new IntersectionObserver(r=>{this.onScreen=r.at(-1).isIntersecting,this.wake()}),this.observer.observe(t),document.addEventListener("visibilitychange",this.wake),this.unsubscribe=e.subscribe?.(r=>this.take(r))}transport;changed;update;refusal="";tail=new Y;sections=[];onScreen=!1;asking=!1;failures=0;timer;observer;unsubscribe;dispose(){this.onScreen=!1,this.changed=()=>{},clearTimeout(this.timer),this.observer.disconnect(),document.removeEventListener("visibilitychange",this.wake),this.unsubscribe?.()}show(e){this.sections=e,this.wake()}async act(e){let t=await this.transport.ask({...e,runtime:this.update?.summary?.runtime??""}).catch(ln);this.refusal=t.error??"",this.wake()}get visible(){return this.onScreen&&!document.hidden}wake=()=>{this.changed(),this.poll()};async poll(){if(clearTimeout(this.timer),!this.visible||this.asking)return;this.asking=!0;let{sections:e,tail:t}=this,i=await this.transport.ask({ask:"update",sections:e,logs_after:t.seen}).catch(ln);this.asking=!1,this.failures=i.error?this.failures+1:0,this.take(i);let r=e===this.sections?Math.min(st*1.5**this.failures,at):0;this.timer=setTimeout(()=>{this.poll()},r)}take(e){if(e.error)this.update={...this.update,error:e.error};else{let t=e.summary?.runtime!==this.update?.summary?.runtime,i=t&&this.tail.seen>0;t&&(this.tail=new Y,this.refusal=""),this.tail.add(i?[]:e.logs??[]),this.update=e}this.visible&&this.changed()}};function ln(n){return{error:`No connection: ${n instanceof Error?n.message:String(n)}`}}function N(n){return n.toLocaleString("en-US")}function E(n,e){return`${N(n)} ${e}${n===1?"":"s"}`}function A(n,e){return n==null?"n/a":`${Math.round(n)}${e}`}function L(n){if(n==null)return"n/a";let e=n;for(let t of["B","kB","MB","GB"]){if(e<999.5)return`${_e(e)} ${t}`;e/=1e3}return`${_e(e)} TB`}function J(n){if(n<1)return`${_e(n*1e3)} ms`;if(n<120)return`${_e(n)} s`;let e=Math.round(n/60);return e<60?`${e} min`:`${Math.floor(e/60)} h ${e%60} min`}function K(n){return n.replace(/^%%remote \[\d+\]$/,"%%remote")}function k(...n){return n.filter(Boolean).join(" \xB7 ")}function _e(n){return Number(n.toFixed(n<10?1:0))}var cn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M5.2 7.5 9 11.2l3.8-3.8H5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var pn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M7.2 5.2 10.9 9l-3.8 3.8V5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var un=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M5.2 10.5 9 6.8l3.8 3.8H5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var dn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M12.1 10.9h-.7l-.2-.2c.8-.9 1.3-2.2 1.3-3.5 0-3-2.4-5.4-5.4-5.4S1.8 4.2 1.8 7.1s2.4 5.4 5.4 5.4c1.3 0 2.5-.5 3.5-1.3l.2.2v.7l4.1 4.1 1.2-1.2zm-5 0c-2.1 0-3.7-1.7-3.7-3.7s1.7-3.7 3.7-3.7 3.7 1.7 3.7 3.7-1.6 3.7-3.7 3.7" class="jp-icon3"/>
</svg>
`;var yn,$,fn,je=Object.is,me=0,xn=[],be=[],C=y,_n=C.__r,mn=C.diffed,bn=C.__c,gn=C.unmount;function ge(n){var e=yn++;C.__h&&C.__h($,e,me||n),me=0;var t=$.__H||($.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function M(n){return me=1,dt(Tn,n)}function dt(n,e,t){var i,r=ge(2);return r.t=n,r.__c||(r.__=[t?t(e):Tn(void 0,e),function(s){var o=(r.__N||r.__)[0],l=r.t(o,s);je(o,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=$,$.__f||($.__f=!0,$.shouldComponentUpdate=(i=$.shouldComponentUpdate,function(s,o,l){var u=this.__H;if(!u)return!0;var _=!1,d=this.props!=s;if(u.__.some(function(f){f.__N&&(_=!0,je(f.__[0],f.__N[0])||(d=!0))}),i){var p=i.call(this,s,o,l);return _?p||d:p}return!_||d}))),r.__}function wn(n,e){var t=ge(4);!C.__s&&Cn(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,$.__h.push(t))}function Le(n){return me=5,ft(function(){return{current:n}},[])}function ft(n,e){var t=ge(7);return Cn(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function kn(n){var e=$.context[n.__c],t=ge(9);return t.c=n,e?(t.__==null&&(t.__=!0,e.sub($)),e.props.value):n.__}function Sn(n){for(var e,t=[],i=function(){try{ee(e)}catch(r){n?C.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},t.push(e))}};e=be.shift();)i();be=t}function _t(){var n;do for(Sn(1);n=xn.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(ee),e.__h.some(Ne),e.__h=[]}catch(t){e.__h=[],C.__e(t,n.__v)}}while(be.length)}C.__k=Sn,C.__r=function(n){_n&&_n(n);var e=n.__c,t=e.__H;t&&($==e?e.__h=[]:(t.__h.some(ee),t.__h.some(Ne)),t.__h=[],t.__.some(function(i){i.__N&&(i.__=i.__N),i.u=i.__N=void 0})),$=e,yn=0},C.diffed=function(n){mn&&mn(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&vn(xn.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),$=null},C.__c=function(n,e){e.some(function(t){try{t.__h.some(ee),t.__h=t.__h.filter(function(i){return!i.__||Ne(i)})}catch(i){t.__h=[function(){throw i}]}}),bn&&bn(n,e)},C.unmount=function(n){gn&&gn(n);var e,t,i=n.__c;i&&i.__H&&(i.__H.__.some(function(r){try{if(r.__P&&r.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}r.__P=t,vn(be.push(r))}else ee(r)}catch(s){e=s}}),i.__H=void 0,e&&C.__e(e,i.__v))};var hn=typeof requestAnimationFrame=="function";function mt(n){var e=function(){clearTimeout(t),hn&&cancelAnimationFrame(i),setTimeout(n)},t=setTimeout(e,35),i=hn&&requestAnimationFrame(e)}function vn(n){n!=1&&fn==C.requestAnimationFrame||((fn=C.requestAnimationFrame)||mt)(_t)}function ee(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function Ne(n){n.__c=n.__()}function Cn(n,e){return!n||n.length!=e.length||e.some(function(t,i){return!je(t,n[i])})}function Tn(n,e){return typeof e=="function"?e(n):e}var bt=Symbol.for("pv"),gt=0;function a(n,e,t,i,r,s){e||(e={});var o,l,u=e;if("ref"in u&&typeof n!="function")for(l in u={},e)l=="ref"?o=e[l]:u[l]=e[l];var _={type:n,props:u,key:t,ref:o,__k:null,__:null,__b:0,__e:null,__c:null,constructor:bt,__v:--gt,__i:-1,__u:0};return(r||s)&&(_.__source=r,_.__self=s),y.vnode&&y.vnode(_),_}var Oe=nn(null);function Q(){return kn(Oe)}function ne(n,e){return n.update?.cells?.find(t=>t.origin===e)}var ht={caretDown:cn,caretRight:pn,caretUp:un,search:dn};function F({name:n}){let e=`url("data:image/svg+xml,${encodeURIComponent(ht[n])}")`;return a("span",{class:"nbp-icon",style:{"--nbp-icon":e}})}function I({origin:n}){let e=Q(),[t,i]=[ne(e,n),e.transport.reveal];return t?i?a("button",{class:"nbp-cell",title:t.title,"aria-label":`Go to cell ${t.count}`,onClick:()=>i(t),children:["[",t.count,"]"]}):a("span",{class:"nbp-cell",title:t.title,children:["[",t.count,"]"]}):null}var vt={cancel:"Cancel",cancelgroup:"Cancel",canceljob:"Cancel",stop:"Stop",stopjob:"Stop",kill:"Kill"};function H({action:n,subject:e}){let t=Q(),[i,r]=M("ready"),s=vt[n.ask],o=s==="Stop"?", and keep what it has":"",l=t.transport.queues,u={ready:s,confirm:"Confirm",sent:l?"Queued":s}[i],_=()=>{i==="ready"&&(n.ask==="kill"||n.ask==="canceljob")?r("confirm"):i!=="sent"&&(r("sent"),t.act(n).then(()=>r("ready")))};return a("button",{class:`nbp-action nbp-mod-${i}`,"aria-label":u===s?`${s} ${e}`:`${u}: ${s.toLowerCase()} ${e}`,"aria-disabled":i==="sent",title:i==="sent"&&l?"The kernel gets this when the running cell ends.":`${s} ${e}${o}`,onClick:_,onBlur:()=>i==="confirm"&&r("ready"),children:u})}function P({text:n}){return a("span",{class:"nbp-name",title:n,children:n})}function he({pieces:n}){return a(S,{children:n.map(({text:e,style:t})=>a("span",{style:t,children:e}))})}function T({children:n}){return a("p",{class:"nbp-note",children:n})}function V({missing:n}){return n>0?a(T,{children:["and ",N(n)," more"]}):null}var yt=5;function $n({engines:n,actors:e,total:t}){let i=new Map(n.map(l=>[l.actor,l])),r=e.filter(l=>l.state==="dead"),s=[...e.filter(l=>l.state!=="dead"),...r.slice(-yt)],o=n.filter(l=>!s.some(u=>u.id===l.actor));return a(S,{children:[t+s.length===0&&a(T,{children:"No engine is running."}),a("ul",{class:"nbp-list",children:[o.map(l=>a(xt,{engine:l},l.id)),s.map(l=>a(wt,{actor:l,engine:i.get(l.id)},`actor ${l.id}`))]}),a(V,{missing:t-n.length})]})}function En({cpu:n,memory:e,gpus:t,node:i}){return k(`CPU ${A(n,"%")}`,L(e),t.length&&`GPU ${t.join(", ")}`,i)}function xt({engine:n}){return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${n.state}`}),a("span",{class:"nbp-label",children:["Engine ",n.id]}),n.task_name&&a(P,{text:K(n.task_name)}),a(I,{origin:n.origin})]}),a("div",{class:"nbp-detail nbp-indented",children:k(n.state,En(n))})]})}function wt({actor:n,engine:e}){let t=n.name??n.names[0],i=t?`${t} (${n.class})`:n.class,r=n.state==="alive"&&e?e.state:n.state,s=n.calls-(e?.task?1:0);return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${r}`}),a(P,{text:i}),a(I,{origin:n.origin}),n.state!=="dead"&&a(H,{action:{ask:"kill",actor:n.id},subject:i})]}),a("div",{class:"nbp-detail nbp-indented",children:n.error??k(r,e&&En(e))}),e&&a("div",{class:"nbp-detail nbp-indented",children:[k(`actor on engine ${e.id}`,n.restarts&&E(n.restarts,"restart"),s>0&&E(s,"more call"),e.task_name&&K(e.task_name))," ",a(I,{origin:e.origin})]})]})}function te({label:n,figure:e,series:t,ages:i,kind:r}){let s=[[]];return t.forEach((o,l)=>{o===null?s.push([]):s.at(-1).push([120-(i[i.length-t.length+l]??0),100-o])}),a("figure",{class:`nbp-chart nbp-mod-${r}`,children:[a("figcaption",{class:"nbp-line",children:[a("span",{children:n}),a("span",{class:"nbp-figure",children:e})]}),a("svg",{viewBox:"0 -3 120 106",preserveAspectRatio:"none",role:"img",children:[a("title",{children:`${n} in the last two minutes`}),s.filter(o=>o.length).map(o=>a(S,{children:[a("polygon",{points:`${o[0][0]},103 ${o.join(" ")} ${o.at(-1)[0]},103`}),a("polyline",{points:o.join(" ")})]}))]})]})}function Pn({machine:n,gpus:e,nodes:t}){if(!n)return a(T,{children:"Measuring\u2026"});let{ages:i,cpu:r,memory:s}=n;return a("ul",{class:"nbp-list",children:[e.map(o=>a(St,{gpu:o,ages:i},`${o.node} ${o.id}`)),a("li",{children:[a(V,{missing:n.gpus-e.length}),a("div",{class:"nbp-row",children:[t.length+e.length>0&&a("div",{class:"nbp-line nbp-label",children:t.length?"The kernel's machine":"Machine"}),a("div",{class:"nbp-charts",children:[a(te,{label:"CPU",kind:"load",figure:A(r.at(-1),"%"),series:r,ages:i}),a(te,{label:"RAM",kind:"memory",figure:Ae(n),series:s,ages:i})]})]}),n.gpus===0&&a(T,{children:"This runtime has no GPUs."})]}),t.map(o=>a(kt,{node:o},o.node))]})}function kt({node:n}){let{CPU:e=0,GPU:t=0}=n.resources;return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:"nbp-label",children:"Node"}),a(P,{text:n.node})]}),a("div",{class:"nbp-detail",children:k(`${E(e,"CPU")} at ${A(n.cpu,"%")}`,`RAM ${Ae(n)}`,t&&E(t,"GPU"))})]})}function Ae({memory_used:n,memory_total:e}){return n==null||e==null?L(n):`${(n/1e9).toFixed(n<1e10?1:0)}/${(e/1e9).toFixed(e<1e10?1:0)} GB`}function St({gpu:n,ages:e}){let t=n.holders.map(([r,s])=>s?`${s} on engine ${r}`:`engine ${r}`),i=(r,s,o)=>r===void 0?`${o} n/a`:A(r,s);return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:"nbp-label",title:String(n.id),children:["GPU ",String(n.id).slice(0,12)]}),a(P,{text:k(n.name??"n/a",n.node)})]}),a("div",{class:"nbp-charts",children:[a(te,{label:"Use",kind:"load",figure:A(n.utilization,"%"),series:n.utilizations,ages:e}),a(te,{label:"Memory",kind:"memory",figure:Ae(n),series:n.memories,ages:e})]}),a("div",{class:"nbp-detail",children:k(i(n.temperature," \xB0C","temperature"),i(n.power," W","power"),t.length?`held by ${t.join(", ")}`:"free")})]})}var Ct=500;function jn({lines:n}){let[e,t]=M(0),[i,r]=M(""),s=Le(null),o=Le(!0);wn(()=>{o.current&&s.current&&(s.current.scrollTop=s.current.scrollHeight)});let l=[...new Set([e,...n.map(p=>p.engine)])].filter(Boolean).sort((p,f)=>p-f),u=i.toLowerCase(),_=p=>p.pieces.map(f=>f.text).join(""),d=n.filter(p=>(!e||p.engine===e)&&(!u||_(p).toLowerCase().includes(u)));return a(S,{children:[a("div",{class:"nbp-filters","data-lm-suppress-shortcuts":!0,children:[a("label",{children:[a("input",{type:"text",placeholder:"Filter","aria-label":"Filter logs by text",value:i,onInput:p=>r(p.currentTarget.value)}),a(F,{name:"search"})]}),a("select",{"aria-label":"Filter logs by engine",value:e,onChange:p=>t(Number(p.currentTarget.value)),children:[a("option",{value:0,children:"All engines"}),l.map(p=>a("option",{value:p,children:["Engine ",p]},p))]})]}),a("div",{class:"nbp-log",role:"log","aria-label":"Engine logs","aria-live":"off",tabIndex:0,ref:s,onScroll:({currentTarget:p})=>{o.current=p.scrollHeight-p.scrollTop-p.clientHeight<20},children:[d.length===0&&a(T,{children:n.length?"No line matches.":"What tasks print appears here."}),d.slice(-Ct).map(p=>a("div",{class:`nbp-logLine nbp-mod-${p.stream}`,children:[a("span",{class:"nbp-engine",title:p.engine?`Engine ${p.engine}`:void 0,children:p.engine||""}),a("span",{children:a(he,{pieces:p.pieces})})]},p.key))]})]})}var ve=new Intl.Collator("en",{numeric:!0}).compare,Nn={Variable:(n,e)=>+!n.names.length-+!e.names.length||ve(Me(n),Me(e)),Type:(n,e)=>ve(n.type??"",e.type??""),Holders:(n,e)=>ve(n.holders.join(),e.holders.join()),Size:(n,e)=>n.size-e.size};function Me(n){return n.names.join(", ")||`from ${n.made_by}`}function Ln({use:n,objects:e}){let[[t,i],r]=M(["Size",-1]),s=[...e].sort((o,l)=>i*Nn[t](o,l)||ve(o.id,l.id));return a(S,{children:[a("div",{class:"nbp-row",children:[a("div",{class:"nbp-meter",role:"meter","aria-label":"Store use","aria-valuemax":n.capacity,"aria-valuenow":n.used,children:n.used>0&&a("span",{class:"nbp-mod-busy",style:{width:`${100*n.used/n.capacity}%`}})}),n.spilled>0&&a("div",{class:"nbp-detail nbp-warning",children:[L(n.spilled)," spilled to disk"]})]}),e.length===0?a(T,{children:"The store is empty."}):a("div",{class:"nbp-sorting",children:Object.keys(Nn).map(o=>a("button",{"aria-label":`Sort by ${o.toLowerCase()}`,"aria-pressed":o===t,onClick:()=>r([o,o===t?-i:o==="Size"?-1:1]),children:[o,o===t&&a(F,{name:i<0?"caretDown":"caretUp"})]},o))}),a("ul",{class:"nbp-list",children:s.map(o=>a("li",{class:"nbp-row",children:[a("div",{class:`nbp-line ${o.names.length?"nbp-code":"nbp-nameless"}`,children:[a(P,{text:Me(o)}),a(I,{origin:o.origin}),a("span",{class:"nbp-figure",children:L(o.size)})]}),a("div",{class:"nbp-detail",children:k(o.type,o.where==="disk"&&"on disk",o.holders.length&&`held by ${o.holders.join(", ")}`)})]},o.id))}),n.objects>e.length&&a(T,{children:[N(e.length)," of ",N(n.objects)," objects: the largest, and those with a variable of their own."]})]})}var Tt=20;function On({update:n,groupCount:e}){let{groups:t=[],tasks:i=[],failures:r=[]}=n,s=o=>l=>l.name===o.name&&l.origin===o.origin;return a(S,{children:[t.length===0&&!n.jobs?.length&&a(T,{children:"No tasks yet."}),a("ul",{class:"nbp-list",children:[n.jobs?.map(o=>a(Et,{job:o},o.id)),t.map(o=>a($t,{group:o,tasks:i.filter(s(o)),failures:r.filter(s(o))},`${o.origin} ${o.name}`))]}),a(V,{missing:e-t.length})]})}function $t({group:n,tasks:e,failures:t}){let[i,r]=M(!1),{name:s,origin:o,running:l=0,waiting:u=0,finished:_=0}=n,d=re.reduce((b,h)=>b+(n[h]??0),0),p=l+u,f=Q(),c=ne(f,o),m=s.startsWith("%%remote")&&l>0&&f.update?.jobs,v=re.slice(1).map(b=>n[b]&&`${N(n[b])} ${b}`),g=e.slice(0,Tt);return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[p>0?a("button",{class:"nbp-disclose","aria-expanded":i,onClick:()=>r(!i),children:[a(F,{name:i?"caretDown":"caretRight"}),a(P,{text:K(s)})]}):a(P,{text:K(s)}),a(I,{origin:o}),a("span",{class:"nbp-figure",children:[N(_),"/",N(d)]}),m&&a(H,{action:{ask:"stop",origin:o},subject:s}),p>0&&a(H,{action:{ask:"cancelgroup",name:s,origin:o},subject:s})]}),s.startsWith("%%remote")&&c&&a("div",{class:"nbp-detail nbp-code",children:c.title}),a("div",{class:"nbp-meter",role:"progressbar","aria-label":s,"aria-valuemax":d,"aria-valuenow":d-p,children:re.map(b=>n[b]&&a("span",{class:`nbp-mod-${b}`,style:{flexGrow:n[b]}}))}),a("div",{class:"nbp-detail",children:k(...v)}),n.reason&&a("div",{class:`nbp-detail ${n.stalled?"nbp-warning":""}`,children:["Waits for ",n.reason]}),i&&p>0&&a("div",{class:"nbp-nested",children:[a("ul",{children:g.map(b=>a(Pt,{task:b},b.id))}),a(V,{missing:p-g.length})]}),t.map(b=>a(jt,{failure:b},b.id))]})}function Et({job:n}){let{id:e,state:t}=n,i=t==="running",r=i?[n.cpus&&E(n.cpus,"CPU"),n.gpus&&E(n.gpus,"GPU")]:[],s=n.seconds!==void 0&&J(n.seconds);return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a(P,{text:`Job ${e}`}),i&&a(H,{action:{ask:"stopjob",job:e},subject:`job ${e}`}),i&&a(H,{action:{ask:"canceljob",job:e},subject:`job ${e}`})]}),a("div",{class:"nbp-detail nbp-code",children:n.title}),a("div",{class:`nbp-detail ${t==="died"||t==="failed"?"nbp-warning":""}`,children:k("detached",t,s,...r,!i&&t!=="died"&&"run its cell to take the result")})]})}function Pt({task:n}){let e=k(`engine ${n.engine}`,J(n.seconds??0));return a("li",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${n.state}`}),a(P,{text:k(`#${n.id}`,n.state==="running"?e:`waits for ${n.waiting_for}`)}),a(H,{action:{ask:"cancel",task:n.id},subject:`task ${n.id}`})]})}function jt({failure:n}){let e=de(n.error.trimEnd()),t=e.map(s=>s.text).join("").split(`
`),i=t.map(s=>s.startsWith("  ")).lastIndexOf(!0),r=n.error.includes("Traceback")&&t[i+1]||t[0];return a("details",{class:"nbp-failure",children:[a("summary",{title:r,children:[n.count>1&&`${n.count}\xD7 `,r]}),a("pre",{tabIndex:0,children:a(he,{pieces:e})})]})}function An({bars:n}){let e=Q();if(n.length===0)return a(T,{children:"No task has run yet."});let t=Math.min(...n.map(u=>u[4])),i=Math.max(...n.map(u=>u[5]-t),1e-4),r=[...new Set(n.map(([u])=>u))].sort((u,_)=>u-_),s=[...new Set(n.filter(u=>u[1]==="span").map(u=>u[2]))].sort(),o=u=>`var(--nbp-span-${s.indexOf(u)%4})`,l=([,u,_,d,p,f,c])=>{let m=ne(e,d),v={left:`${100*(p-t)/i}%`,width:`${100*(f-p)/i}%`};return a("span",{class:`nbp-bar nbp-mod-${u}`,style:u==="span"?{...v,background:o(_)}:v,title:k(c>1?`${c}\xD7 ${_}`:_,u,J(f-p),m&&`[${m.count}]`),onClick:()=>m&&e.transport.reveal?.(m)})};return a("figure",{class:"nbp-timeline",children:[a("figcaption",{class:"nbp-line",children:[a("span",{children:"By engine"}),a("span",{class:"nbp-figure",children:J(i)})]}),a("div",{class:"nbp-lanes",children:r.map(u=>a("div",{class:"nbp-lane",children:[a("span",{class:"nbp-engine",children:u||"K"}),a("div",{title:u?void 0:"The kernel",children:n.filter(_=>_[0]===u).sort((_,d)=>d[5]-d[4]-(_[5]-_[4])).map(l)})]},u))}),a("div",{class:"nbp-legend",children:s.slice(0,8).map(u=>a("span",{children:[a("i",{style:{background:o(u)}}),u]},u))})]})}var Mn={tasks:"Tasks",engines:"Engines",hardware:"Hardware",store:"Object store",logs:"Logs",timeline:"Timeline"};function Un({feed:n,toggle:e,inScript:t}){let{update:i}=n,r=i?.summary,s=i?.error||n.refusal;return a(Oe.Provider,{value:n,children:[s&&a("p",{class:"nbp-problem",role:"alert",children:s}),i&&!r&&!s&&a(Lt,{inScript:t}),r&&a("div",{class:`nbp-sections ${i.error?"nbp-mod-stale":""}`,children:Z.map(o=>{let l=n.sections.includes(o),[u,_]=Nt(o,i,r,n);return a("section",{class:`nbp-section nbp-mod-${o}`,"aria-label":Mn[o],children:[a("h3",{children:a("button",{"aria-expanded":l,onClick:()=>e(o),children:[a(F,{name:l?"caretDown":"caretRight"}),a("span",{class:"nbp-title",children:Mn[o]}),a("span",{class:"nbp-digest",children:l&&u})]})}),l&&a("div",{class:"nbp-body",children:_})]},o)})},r.runtime)]})}function Nt(n,e,t,i){let{tasks:r,store:s,machine:o}=t;switch(n){case"tasks":return[r&&k(...["running","waiting"].map(l=>r[l]&&`${N(r[l])} ${l}`)),r&&a(On,{update:e,groupCount:r.groups})];case"engines":{let l=e.actors?.filter(u=>u.state!=="dead").length;return[k(E(t.engines,"engine"),l&&E(l,"actor")),e.engines&&a($n,{engines:e.engines,actors:e.actors??[],total:t.engines})]}case"hardware":return[o&&(o.gpus?E(o.gpus,"GPU"):`CPU ${A(o.cpu.at(-1),"%")}`),a(Pn,{machine:o,gpus:e.gpus??[],nodes:e.nodes??[]})];case"store":return[s&&`${L(s.used)} of ${L(s.capacity)}`,s&&a(Ln,{use:s,objects:e.objects??[]})];case"logs":return[null,a(jn,{lines:i.tail.lines})];case"timeline":return[null,e.bars&&a(An,{bars:e.bars})]}}function Lt({inScript:n}){return a("div",{class:"nbp-placeholder",children:[a("h3",{children:"No runtime is running"}),a("p",{children:["It starts with the first task. To start it now, run this in ",n?"your script":"a cell",":"]}),a("pre",{children:`import nbparallel as nbp
nbp.init()`})]})}var Dn=`/* JupyterLab's theme where there is one; else VS Code's, Colab's or the browser's. */
.nbp-Panel {
  --nbp-text: var(--jp-ui-font-color1, var(--vscode-foreground, var(--colab-primary-text-color, CanvasText)));
  --nbp-ground: var(--jp-layout-color1, var(--vscode-editor-background, var(--colab-primary-surface-color, Canvas)));
  --nbp-muted: color-mix(in srgb, var(--nbp-text) 72%, var(--nbp-ground));
  --nbp-tint: color-mix(in srgb, var(--nbp-text) 5%, var(--nbp-ground));
  --nbp-track: color-mix(in srgb, var(--nbp-text) 13%, var(--nbp-ground));
  --nbp-border: var(--jp-border-color2, var(--nbp-track));
  --nbp-brand: var(--jp-brand-color1, #2b86e0);
  --nbp-good: var(--jp-success-color1, #43a047);
  --nbp-bad: var(--jp-error-color1, #e53935);
  --nbp-warn: var(--jp-warn-color1, #f57c00);
  --nbp-code: var(--jp-code-font-family, ui-monospace, Menlo, Consolas, monospace);
  --nbp-small: max(11px, 0.88em);
  --nbp-span-0: #ab47bc;
  --nbp-span-1: #ffa726;
  --nbp-span-2: #26c6da;
  --nbp-span-3: #ec407a;
  /* Each leans towards the text's colour, so it is legible on light and on dark. */
  --nbp-ansi-black: var(--nbp-muted);
  --nbp-ansi-red: color-mix(in srgb, #f03e3e 80%, var(--nbp-text));
  --nbp-ansi-green: color-mix(in srgb, #12a150 80%, var(--nbp-text));
  --nbp-ansi-yellow: color-mix(in srgb, #c99700 80%, var(--nbp-text));
  --nbp-ansi-blue: color-mix(in srgb, #2388f5 80%, var(--nbp-text));
  --nbp-ansi-magenta: color-mix(in srgb, #cf4cc0 80%, var(--nbp-text));
  --nbp-ansi-cyan: color-mix(in srgb, #14a8b0 80%, var(--nbp-text));
  --nbp-ansi-white: var(--nbp-text);

  container-type: inline-size;
  width: 100%;
  min-height: 24px;
  color: var(--nbp-text);
  background: var(--nbp-ground);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;

  &,
  & * {
    box-sizing: border-box;
    scrollbar-width: thin;
  }

  & :where(h3, p, ul, figure, pre) {
    margin: 0;
    padding: 0;
    list-style: none;
  }

  & :where(button) {
    padding: 0;
    border: 0;
    background: none;
    color: inherit;
    font: inherit;
    text-align: left;
    cursor: pointer;
  }

  & :focus-visible {
    outline: 2px solid var(--nbp-brand);
    outline-offset: -1px;
  }

  /* Sections */

  & .nbp-section {
    display: flex;
    flex-direction: column;
    min-width: 0;
    border-bottom: 1px solid var(--nbp-border);
  }

  & .nbp-section > h3 > button {
    display: flex;
    align-items: center;
    gap: 4px;
    width: 100%;
    height: 26px;
    padding: 0 8px 0 4px;
    background: var(--nbp-tint);
    font-size: 11px;
    white-space: nowrap;

    &:hover {
      background: var(--nbp-track);
    }
  }

  & .nbp-title {
    font-weight: 600;
    letter-spacing: 0.04em;
    text-transform: uppercase;
  }

  & .nbp-digest {
    overflow: hidden;
    margin-left: auto;
    color: var(--nbp-muted);
    font-weight: normal;
    text-overflow: ellipsis;
  }

  & .nbp-body {
    display: flex;
    flex: auto;
    flex-direction: column;
    padding: 4px 0;
  }

  & .nbp-list {
    max-height: var(--nbp-list-height, 300px);
    overflow-y: auto;
  }

  & .nbp-mod-stale {
    opacity: 0.55;
  }

  /* Open sections share the sidebar's height, and none gets more than it needs. */
  &.nbp-mod-sidebar {
    --nbp-list-height: none;

    flex: 1;

    & .nbp-sections {
      display: grid;
      grid-auto-rows: minmax(27px, max-content);
      align-content: start;
      height: 100%;
    }

    & .nbp-body {
      overflow-y: auto;
    }

    & .nbp-list {
      min-height: 24px;
    }

    & .nbp-list:empty {
      display: none;
    }
  }

  &.nbp-mod-widget {
    --nbp-list-height: 250px;

    border: 1px solid var(--nbp-border);
    border-bottom: 0;
  }

  &.nbp-mod-widget :is(.nbp-mod-store, .nbp-mod-logs) {
    --nbp-list-height: 165px;
  }

  &.nbp-mod-page {
    --nbp-list-height: 34vh;
  }

  /* Rows */

  & .nbp-row {
    padding: 3px 8px;
  }

  & .nbp-line {
    display: flex;
    align-items: center;
    gap: 5px;
    min-height: 20px;
    white-space: nowrap;
  }

  & .nbp-name {
    overflow: hidden;
    text-overflow: ellipsis;
  }

  & .nbp-label {
    font-weight: 600;
  }

  & .nbp-figure {
    margin-left: auto;
    font-family: var(--jp-ui-font-family, system-ui, sans-serif);
    font-size: var(--nbp-small);
  }

  & .nbp-detail,
  & .nbp-note {
    color: var(--nbp-muted);
    font-size: var(--nbp-small);
    overflow-wrap: anywhere;
  }

  & .nbp-note {
    padding: 4px 8px;
  }

  & .nbp-indented {
    padding-left: 13px;
  }

  & .nbp-nested {
    margin: 2px 0;
    font-size: var(--nbp-small);
  }

  & .nbp-code .nbp-name,
  & .nbp-detail.nbp-code {
    font-family: var(--nbp-code);
    font-size: 12px;
  }

  & .nbp-nameless .nbp-name {
    color: var(--nbp-muted);
    font-style: italic;
  }

  & .nbp-warning {
    color: color-mix(in srgb, var(--nbp-warn) 75%, var(--nbp-text));
  }

  & .nbp-icon {
    flex: none;
    width: 16px;
    height: 16px;
    background: var(--nbp-muted);
    mask: var(--nbp-icon) center / contain no-repeat;
  }

  & .nbp-cell {
    color: var(--nbp-muted);
    font: 11px var(--nbp-code);
  }

  & button.nbp-cell {
    color: var(--jp-content-link-color, var(--nbp-brand));

    &:hover {
      text-decoration: underline;
    }
  }

  & .nbp-disclose {
    display: flex;
    align-items: center;
    min-width: 0;
    margin-left: -5px;
  }

  & .nbp-action {
    flex: none;
    margin-left: auto;
    padding: 0 5px;
    border: 1px solid var(--jp-border-color1, var(--nbp-track));
    border-radius: var(--jp-border-radius, 2px);
    font-size: 11px;
    line-height: 16px;

    &:hover {
      background: var(--nbp-track);
    }

    &.nbp-mod-confirm {
      border-color: var(--nbp-bad);
      background: var(--nbp-bad);
      color: white;
    }

    &.nbp-mod-sent {
      border-style: dashed;
      color: var(--nbp-muted);
      cursor: default;
    }
  }

  & .nbp-figure + .nbp-action {
    margin-left: 0;
  }

  /* States */

  & :is(.nbp-dot, .nbp-bar, .nbp-meter > span) {
    background: color-mix(in srgb, var(--nbp-text) 35%, var(--nbp-ground));

    &:is(.nbp-mod-running, .nbp-mod-busy) {
      background: var(--nbp-brand);
    }

    &.nbp-mod-finished {
      background: var(--nbp-good);
    }

    &:is(.nbp-mod-failed, .nbp-mod-dead) {
      z-index: 1;
      background: var(--nbp-bad);
    }

    &:is(.nbp-mod-blocked, .nbp-mod-restarting) {
      background: var(--nbp-warn);
    }
  }

  & .nbp-dot {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 50%;
  }

  & .nbp-meter {
    display: flex;
    overflow: hidden;
    height: 4px;
    margin: 2px 0;
    border-radius: 2px;
    background: var(--nbp-track);

    & > span {
      min-width: 2px;
    }

    & > span.nbp-mod-running {
      opacity: 0.45; /* under way, not done */
    }

    & > span.nbp-mod-waiting {
      background: none;
    }
  }

  & .nbp-failure {
    font-size: var(--nbp-small);

    & summary {
      overflow: hidden;
      color: var(--nbp-ansi-red);
      text-overflow: ellipsis;
      white-space: nowrap;
      cursor: pointer;
    }

    & pre {
      overflow: auto;
      max-height: 200px;
      margin: 2px 0;
      padding: 4px 6px;
      background: color-mix(in srgb, var(--nbp-bad) 12%, var(--nbp-ground));
      font: 11px / 1.4 var(--nbp-code);
      overflow-wrap: anywhere;
      white-space: pre-wrap;
    }
  }

  /* Timeline and charts */

  & figcaption {
    color: var(--nbp-muted);
    font-size: 11px;

    & .nbp-figure {
      color: var(--nbp-text);
    }
  }

  & .nbp-timeline {
    padding: 0 8px 3px;
  }

  & .nbp-lanes {
    max-height: 128px;
    overflow-y: auto;
  }

  & .nbp-lane {
    display: flex;
    gap: 5px;
    height: 16px;

    & > div {
      position: relative;
      flex: 1;
      overflow: hidden;
      height: 14px;
      background: var(--nbp-tint);
    }
  }

  & .nbp-engine {
    flex: none;
    min-width: 2ch;
    color: var(--nbp-muted);
    font: 11px / 15px var(--nbp-code);
    text-align: right;
    user-select: none;
  }

  & .nbp-bar {
    position: absolute;
    top: 0;
    min-width: 2px;
    height: 100%;
    box-shadow: -1px 0 var(--nbp-ground);

    &.nbp-mod-span {
      top: 9px;
      z-index: 2;
      box-shadow: 0 -1px var(--nbp-ground);
    }
  }

  & .nbp-legend {
    display: flex;
    flex-wrap: wrap;
    gap: 0 10px;
    color: var(--nbp-muted);
    font-size: 11px;
    overflow-wrap: anywhere;

    & i {
      display: inline-block;
      width: 10px;
      height: 5px;
      margin: 0 4px 1px 0;
    }
  }

  & .nbp-charts {
    display: grid;
    grid-template-columns: minmax(0, 1fr) minmax(0, 1fr);
    gap: 8px;
  }

  & .nbp-chart {
    color: var(--nbp-brand);

    &.nbp-mod-memory {
      color: var(--nbp-span-0);
    }

    & svg {
      display: block;
      width: 100%;
      height: 30px;
      margin-bottom: 2px;
      background: var(--nbp-tint);
    }

    & polygon {
      fill: currentColor;
      opacity: 0.2;
    }

    & polyline {
      fill: none;
      stroke: currentColor;
      stroke-linejoin: round;
      stroke-width: 1.5px;
      vector-effect: non-scaling-stroke;
    }
  }

  /* Store and logs */

  & .nbp-sorting {
    display: flex;
    gap: 10px;
    margin: 2px 8px;
    border-bottom: 1px solid var(--nbp-border);
    color: var(--nbp-muted);
    font-size: 11px;

    & button {
      display: flex;
      align-items: center;
      height: 20px;
    }

    & button:last-child {
      margin-left: auto;
    }

    & [aria-pressed='true'] {
      color: var(--nbp-text);
      font-weight: 600;
    }
  }

  & .nbp-filters {
    display: flex;
    gap: 6px;
    padding: 2px 8px 6px;

    & label {
      position: relative;
      flex: 1;
    }

    & :is(input, select) {
      height: 24px;
      padding: 0 4px;
      border: 1px solid var(--jp-border-color1, var(--nbp-track));
      border-radius: var(--jp-border-radius, 2px);
      background: var(--nbp-ground);
      color: inherit;
      font: inherit;
      font-size: 12px;
    }

    & input {
      width: 100%;
      padding: 0 24px 0 6px;
    }

    & .nbp-icon {
      position: absolute;
      top: 4px;
      right: 5px;
    }
  }

  & .nbp-log {
    max-height: var(--nbp-list-height, 300px);
    overflow-y: auto;
  }

  & .nbp-logLine {
    display: flex;
    gap: 6px;
    padding: 0 8px 0 4px;
    border-left: 2px solid transparent;
    font: 11px / 15px var(--nbp-code);
    overflow-wrap: anywhere;
    white-space: pre-wrap;

    &.nbp-mod-stderr {
      border-left-color: var(--nbp-bad);
    }

    &.nbp-mod-note {
      color: var(--nbp-muted);
      font-style: italic;
    }
  }

  /* Messages */

  & .nbp-problem {
    padding: 6px 8px;
    border-left: 3px solid var(--nbp-warn);
    background: color-mix(in srgb, var(--nbp-warn) 14%, var(--nbp-ground));
    overflow-wrap: anywhere;
  }

  & .nbp-placeholder {
    display: grid;
    gap: 8px;
    padding: 16px 12px;
    border-bottom: 1px solid var(--nbp-border);

    & h3 {
      font-size: 1.1em;
      font-weight: 600;
    }

    & p {
      color: var(--nbp-muted);
    }

    & pre {
      padding: 6px 8px;
      background: var(--nbp-tint);
      font: 12px / 1.5 var(--nbp-code);
      white-space: pre-wrap;
    }
  }
}

@container (min-width: 560px) {
  .nbp-Panel .nbp-sections {
    display: grid;
    grid-template-columns: repeat(6, minmax(0, 1fr));
    overflow: hidden;
  }

  .nbp-Panel .nbp-section {
    grid-column: span 3;
    margin-right: -1px;
    border-right: 1px solid var(--nbp-border);
    padding-left: 1px;
  }
}

@container (min-width: 800px) {
  .nbp-Panel .nbp-section {
    grid-column: span 2;
  }

  .nbp-Panel .nbp-section.nbp-mod-logs {
    grid-column: span 4;
  }

  .nbp-Panel .nbp-section.nbp-mod-timeline {
    grid-column: span 6;
  }
}
`;var Rn="nbparallel:open-sections";function In(n,e,t){let i=n.appendChild(document.createElement("div"));i.className=`nbp-Panel nbp-mod-${t}`;let r=t!=="widget",s=d=>{let p=Z.filter(f=>l.sections.includes(f)!==(f===d));r&&Fn(f=>f.setItem(Rn,p.join())),l.show(p)},o=()=>Ee(a(S,{children:[a("style",{children:Dn}),a(Un,{feed:l,toggle:s,inScript:t==="page"})]}),i),l=new fe(e,i,o),u=r?Fn(d=>d.getItem(Rn)):null,_=t!=="sidebar";return l.show(Z.filter(d=>u?.includes(d)??(_||d!=="timeline"))),()=>{l.dispose(),Ee(null,i),i.remove()}}function Fn(n){try{return n(localStorage)}catch{return null}}var Ue=["summary","error","cells","groups","tasks","failures","jobs","bars","engines","actors","objects","logs","gpus","nodes"];function At({model:n,el:e}){let t=Math.random().toString(36).slice(2),i=new Map,r=0,s=()=>Object.fromEntries(Ue.map(f=>[f,n.get(f)??void 0])),o=f=>{f.view===t&&(i.get(f.number)?.(f.answer),i.delete(f.number))},l={queues:!0,async ask(f){let c=++r,m=await new Promise(v=>{i.set(c,v),n.send({view:t,number:c,request:f})});return f.ask==="update"?s():m},subscribe(f){let c=!1,m=()=>{c||(c=!0,queueMicrotask(()=>{c=!1,f(s())}))};return Ue.forEach(v=>n.on(`change:${v}`,m)),m(),()=>Ue.forEach(v=>n.off(`change:${v}`,m))}};"nbparallel"in document.body.dataset&&(l.reveal=f=>e.dispatchEvent(new CustomEvent(ze,{bubbles:!0,detail:f})));let u=f=>{try{n.send({view:t,...f})}catch{}};n.on("msg:custom",o),u({});let _=e.appendChild(document.createElement("style")),d=`.${CSS.escape(String(n.get("_summary_class")))}`;_.textContent=`${d} { display: none !important } .jp-OutputArea-child:has(${d}) { display: none }`;let p=In(e,l,"widget");return()=>{p(),_.remove(),n.off("msg:custom",o),u({closed:!0})}}var ao={render:At};export{ao as default};
